package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opkiln/opkiln/verify/runner"
)

// A shardFlag is a shard, or the wish to have it from the environment. Until then Count is the N of auto/N, or 0.
type shardFlag struct {
	runner.Shard
	automatic bool
}

func parseShardFlag(text string) (f shardFlag, err error) {
	count, automatic := strings.CutPrefix(text, "auto/")
	if automatic {
		text = "0/" + count
	}
	if f.automatic = automatic || text == "auto"; text != "auto" {
		f.Shard, err = runner.ParseShard(text)
	}
	if err != nil {
		err = fmt.Errorf("%w, auto, or auto/N", err)
	}
	return f, err
}

// resolve asks the environment, and says what it answered. GoogleTest's variables need no flag, as they mean
// nothing else. A job array may well run over something other than cases, so it counts only with auto.
func (f *shardFlag) resolve(cmd *cobra.Command) error {
	if f.Count > 0 && !f.automatic {
		return nil
	}
	shard, origin, err := f.fromEnvironment(os.Getenv)
	if err != nil || origin == "" {
		return err
	}
	f.Shard, f.automatic = shard, true
	complain(cmd, fmt.Sprintf("running only shard %v, from %s", shard, origin))
	if path := os.Getenv("GTEST_SHARD_STATUS_FILE"); path != "" { // by which Bazel knows that the variables were obeyed
		return os.WriteFile(path, nil, 0o666)
	}
	return nil
}

func (f *shardFlag) fromEnvironment(getenv func(string) string) (shard runner.Shard, origin string, err error) {
	number := func(name string) int {
		n, errNumber := strconv.Atoi(strings.TrimSpace(getenv(name)))
		if errNumber != nil && err == nil {
			err = fmt.Errorf("%s must be a whole number, but is %.40q", name, getenv(name))
		}
		return n
	}
	switch shard.Count = f.Count; {
	case getenv("GTEST_SHARD_INDEX")+getenv("GTEST_TOTAL_SHARDS") != "":
		shard, origin = runner.Shard{Index: number("GTEST_SHARD_INDEX"), Count: number("GTEST_TOTAL_SHARDS")}, "GTEST_SHARD_INDEX and GTEST_TOTAL_SHARDS"
		if err == nil && f.Count > 0 && f.Count != shard.Count {
			err = fmt.Errorf("--shard auto/%d disagrees with GTEST_TOTAL_SHARDS, which is %d", f.Count, shard.Count)
		}
	case !f.automatic:
		return shard, "", nil
	case getenv("SLURM_ARRAY_TASK_ID") != "" && f.Count > 0:
		shard.Index, origin = number("SLURM_ARRAY_TASK_ID"), "SLURM_ARRAY_TASK_ID"
	case getenv("SLURM_ARRAY_TASK_ID") != "":
		first, step := number("SLURM_ARRAY_TASK_MIN"), max(number("SLURM_ARRAY_TASK_STEP"), 1)
		shard, origin = runner.Shard{Index: (number("SLURM_ARRAY_TASK_ID") - first) / step, Count: number("SLURM_ARRAY_TASK_COUNT")}, "the Slurm array"
		if last := number("SLURM_ARRAY_TASK_MAX"); err == nil && last != first+step*(shard.Count-1) {
			err = errors.New("the Slurm array has gaps; give the number of shards, as in --shard auto/8, to take each task's id for its shard")
		}
	case getenv("JOB_COMPLETION_INDEX") != "" && f.Count > 0:
		shard.Index, origin = number("JOB_COMPLETION_INDEX"), "JOB_COMPLETION_INDEX"
	case getenv("JOB_COMPLETION_INDEX") != "":
		err = errors.New("a Kubernetes Job does not tell its pods how many they are; give its completions, as in --shard auto/8")
	default:
		err = errors.New("--shard auto found none of GTEST_SHARD_INDEX, SLURM_ARRAY_TASK_ID and JOB_COMPLETION_INDEX")
	}
	if err == nil && (shard.Index < 0 || shard.Index >= shard.Count) {
		err = fmt.Errorf("shard %d/%d, from %s, is not I/N with 0 <= I < N", shard.Index, shard.Count, origin)
	}
	return shard, origin, err
}
