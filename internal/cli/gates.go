package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/opkiln/opkiln/verify/report"
)

// gateFlags name the earlier reports that a run is held to, and the files of limits.
type gateFlags struct {
	time, timeLimits   string
	error, errorLimits string
}

func (g *gateFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&g.time, "time-gate", "", "fail a case that is slower than in `REPORT`, XML or JSON, by over 4% (5 µs up to 100 µs)")
	flags.StringVar(&g.error, "error-gate", "", "fail a case whose errors are larger than in `REPORT`")
	flags.StringVar(&g.timeLimits, "time-limits", "", "read what the time gate allows from `FILE`")
	flags.StringVar(&g.errorLimits, "error-limits", "", "read what the error gate allows from `FILE`")
}

func (g *gateFlags) read() (gates []*report.Gate, err error) {
	if g.time == "" && g.timeLimits != "" || g.error == "" && g.errorLimits != "" {
		return nil, errors.New("--time-limits needs --time-gate, and --error-limits needs --error-gate")
	}
	add := func(read func(string, string) (*report.Gate, error), earlier, limits string) {
		if earlier != "" && err == nil {
			var gate *report.Gate
			gate, err = read(earlier, limits)
			gates = append(gates, gate)
		}
	}
	add(report.NewTimeGate, g.time, g.timeLimits)
	add(report.NewErrorGate, g.error, g.errorLimits)
	if err != nil {
		return nil, &exit{exitUsage, err}
	}
	return gates, nil
}
