package workload

import (
	"bufio"
)

// The positions of csvlog's fields. Later versions only add fields at the end.
const (
	csvProcess = 3
	csvMessage = 13
)

func readCSVLog(text *bufio.Reader, into *tally, separator rune) error {
	log := newServerLog(into)
	return eachRecord(text, separator, into, func(line int, fields []string) {
		switch {
		case len(fields) > csvMessage+1:
			log.message(line, fields[csvProcess], fields[csvMessage])
			log.bind(fields[csvMessage+1])
		case !isBlank(fields):
			into.skip(line, "the line is not a whole csvlog record")
		}
	})
}
