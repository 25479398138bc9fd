package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// sample is one timing. Only a process has a peak of memory.
type sample struct {
	time, cpu time.Duration
	peakMB    int64
}

type subject func() (sample, error)

// process times a command from start to exit, with its output thrown away.
func process(name string, args ...string) subject {
	return func() (sample, error) {
		var stderr bytes.Buffer
		cmd := exec.Command(name, args...)
		cmd.Stderr = &stderr
		start := time.Now()
		if err := cmd.Run(); err != nil {
			return sample{}, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
		}
		peakKB := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
		if runtime.GOOS == "darwin" {
			peakKB >>= 10
		}
		return sample{time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peakKB >> 10}, nil
	}
}

// medians runs the subjects in turn, so that all meet the same machine.
func medians(rounds int, subjects ...subject) ([]sample, error) {
	samples := make([][]sample, len(subjects))
	for range rounds {
		for i, run := range subjects {
			s, err := run()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], s)
		}
	}
	middle := make([]sample, len(subjects))
	for i, all := range samples {
		slices.SortFunc(all, func(a, b sample) int { return cmp.Compare(a.time, b.time) })
		middle[i] = all[rounds/2]
	}
	return middle, nil
}

func (b *bench) report(input string, ours sample, against string, theirs sample) {
	fmt.Fprintf(b.table, "%s\t%d ms\t%d MB\t%s\t%d ms\t%.2fx\t%.2fx\n",
		input, ours.time.Milliseconds(), ours.peakMB, against, theirs.time.Milliseconds(),
		ours.time.Seconds()/theirs.time.Seconds(), ours.cpu.Seconds()/theirs.cpu.Seconds())
}

// write puts a file into the scratch folder and returns its path.
func (b *bench) write(name, content string) (string, error) {
	path := filepath.Join(b.scratch, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, []byte(content), 0o644)
}
