package runner

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A Shard is one of Count even shares of a list of cases. The zero value is the whole list.
type Shard struct{ Index, Count int }

// ParseShard reads "I/N", where I counts from 0.
func ParseShard(text string) (Shard, error) {
	i, n, _ := strings.Cut(text, "/")
	index, errIndex := strconv.Atoi(i)
	count, errCount := strconv.Atoi(n)
	if errIndex != nil || errCount != nil || index < 0 || index >= count {
		return Shard{}, errors.New("expected I/N with 0 <= I < N")
	}
	return Shard{index, count}, nil
}

// String returns "I/N", or "" for the zero value.
func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Of returns the shard's share: every Count-th source, from the one at Index on.
func (s Shard) Of(sources []Source) (share []Source) {
	for i, source := range sources {
		if i%max(s.Count, 1) == s.Index {
			share = append(share, source)
		}
	}
	return share
}
