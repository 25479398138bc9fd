package workload

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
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
		case !isBlank(fields):
			into.skip(line, "the line is not a whole csvlog record")
		}
	})
}

// jsonEntry is a line of jsonlog, or a line of a stderr log as a collector wraps it.
type jsonEntry struct {
	Process     int    `json:"pid"`
	Message     string `json:"message"`
	Log         string `json:"log"`
	TextPayload string `json:"textPayload"`
	Severity    string `json:"error_severity"`
}

func readJSONLog(text *bufio.Reader, into *tally) error {
	log := textLog{serverLog: newServerLog(into)}
	err := eachLine(text, func(number int, line []byte) {
		var e jsonEntry
		switch {
		case len(bytes.TrimSpace(line)) == 0:
		case json.Unmarshal(line, &e) != nil:
			into.skip(number, "the line is not a whole jsonlog record")
		case e.Severity != "":
			log.message(number, strconv.Itoa(e.Process), e.Message)
		default:
			log.take(number, strings.TrimSuffix(cmp.Or(e.Log, e.TextPayload, e.Message), "\n"))
		}
	})
	log.flush()
	return err
}
