package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

const gtestPrefix = "MLUOP_GTEST_"

// readVariables gives the flags that the command line leaves out their values from the environment.
// It tells of each variable of mluop_gtest's that it has no use for.
func (g *gtestFlags) readVariables(cmd *cobra.Command) (err error) {
	used := []string{"CASE_RECURSIVE_SEARCH", "THRESHOLD_FILE", "ACC_THRESHOLD_FILE"} // the search is always recursive
	on := func(name string) bool {
		used = append(used, name)
		switch value := strings.ToUpper(strings.TrimSpace(os.Getenv(gtestPrefix + name))); value {
		case "ON", "1":
			return true
		case "OFF", "0", "":
		default:
			err = fmt.Errorf("%s%s must be ON, 1, OFF or 0, but is %.40q", gtestPrefix, name, value)
		}
		return false
	}
	set := func(flag, variable string) {
		if value := os.Getenv(variable); value != "" && !cmd.Flags().Changed(flag) && err == nil {
			if err = cmd.Flags().Set(flag, value); err != nil {
				err = fmt.Errorf("%s: %w", variable, err)
			}
		}
	}
	gate := func(kind, earlier, limits string) {
		set(kind+"-gate", earlier)
		set(kind+"-limits", gtestPrefix+limits)
		if !cmd.Flags().Changed(kind + "-gate") {
			err = fmt.Errorf("the %s gate is on, but %s does not name the earlier report", kind, earlier)
		}
	}

	for _, flag := range []string{"gtest_filter", "gtest_output", "gtest_repeat", "gtest_shuffle", "gtest_random_seed"} {
		set(flag, strings.ToUpper(flag))
	}
	if on("LOOSE_CHECK_NAN_INF") && err == nil {
		err = cmd.Flags().Set("loose-nan-inf", "true")
	}
	if generating := on("GENERATE_BASELINE_ONLY"); on("PERF_BASELINE") && !generating {
		gate("time", "MLUOP_BASELINE_XML_FILE", "THRESHOLD_FILE")
	}
	if on("ACC_BASELINE") {
		gate("error", "MLUOP_ACC_BASELINE_XML_FILE", "ACC_THRESHOLD_FILE")
	}
	if g.launches.AllCriteria = on("ALL_CRITERION"); on("DUMP_DATA") {
		g.launches.DumpFolder = "."
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if rest, theirs := strings.CutPrefix(name, gtestPrefix); theirs && !slices.Contains(used, rest) {
			complain(cmd, name+" is ignored")
		}
	}
	return err
}
