package cli

import (
	"path"
	"strings"
	"testing"
)

func TestWithGTest(t *testing.T) {
	for line, want := range map[string]string{
		"opkiln":                            "",
		"opkiln --help":                     "--help",
		"opkiln test --gtest_filter=*":      "test --gtest_filter=*",
		"opkiln -b ref --cases_dir=a":       "gtest -b ref --cases_dir=a",
		"opkiln --gtest_list_tests":         "gtest --gtest_list_tests",
		"bin/mluop_gtest":                   "gtest",
		"mluop_gtest.exe --case_path=a.pb":  "gtest --case_path=a.pb",
		"opkiln --threads=2 --nothing_else": "--threads=2 --nothing_else",
	} {
		if got := strings.Join(withGTest(strings.Fields(line)), " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestFilter(t *testing.T) {
	const name = "div/TestSuite.mluOp/12"
	for filter, want := range map[string]bool{
		"*div*": true, "div": false, "*abs*:*div*": true, "-*abs*": true, "-*abs*:*/12": false, "*-": true,
		"*/1?": true, "*/?": false, "div/TestSuite.mluOp/12": true, "di./*": false, "[d]*": false, `\*`: false,
	} {
		if got := parseFilter(filter)(name); got != want {
			t.Errorf("%s: got %v", filter, got)
		}
	}
}

// On plain text, one pattern agrees with the standard library's globs.
func FuzzFilter(f *testing.F) {
	f.Add("*a?c*", "xabc")
	f.Add(`\*:(-)`, "\xff")
	f.Fuzz(func(t *testing.T, filter, name string) {
		got := parseFilter(filter)(name)
		odd := func(r rune) bool { return r > '~' || strings.ContainsRune(`/:-[\`, r) }
		if want, _ := path.Match(filter, name); got != want && filter != "" && name != "" && !strings.ContainsFunc(filter+name, odd) {
			t.Errorf("%q on %q: got %v", filter, name, got)
		}
	})
}

func TestShardFromEnvironment(t *testing.T) {
	const array = "SLURM_ARRAY_TASK_ID=7 SLURM_ARRAY_TASK_MIN=3 SLURM_ARRAY_TASK_MAX=9 SLURM_ARRAY_TASK_STEP=2 "
	for _, c := range []struct{ flag, environment, want string }{
		{"auto", array + "SLURM_ARRAY_TASK_COUNT=4", "2/4"},
		{"auto", array + "SLURM_ARRAY_TASK_COUNT=3", "has gaps"},
		{"auto", array, "SLURM_ARRAY_TASK_COUNT must be a whole number"},
		{"auto/8", array, "7/8"},
		{"auto/7", array, "0 <= I < N"},
		{"auto/4", "JOB_COMPLETION_INDEX=3", "3/4"},
		{"auto", "JOB_COMPLETION_INDEX=3", "auto/8"},
		{"auto", "GTEST_SHARD_INDEX=1", "GTEST_TOTAL_SHARDS must be"},
		{"auto", "GTEST_SHARD_INDEX=0 GTEST_TOTAL_SHARDS=0", "0 <= I < N"},
		{"auto/3", "GTEST_SHARD_INDEX=1 GTEST_TOTAL_SHARDS=2", "disagrees"},
		{"auto", "", "found none"},
		{"auto/0", "", "or auto/N"},
	} {
		variables := map[string]string{}
		for _, pair := range strings.Fields(c.environment) {
			name, value, _ := strings.Cut(pair, "=")
			variables[name] = value
		}
		f, err := parseShardFlag(c.flag)
		if err == nil {
			f.Shard, _, err = f.fromEnvironment(func(name string) string { return variables[name] })
		}
		if err == nil && f.String() != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, %v", c, f.Shard, err)
		}
	}
}
