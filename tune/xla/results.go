package xla

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"
)

// A binary file starts with the tag of its version, which is a control character.
const versionTag = 0x08

var textResults = regexp.MustCompile(`^(?:\s|#.*)*(?:version\s*:\s*\d|(?:results|convs|dots)\s*:?\s*[{<])`)

// IsResults reports whether a file that starts with head holds autotune results, in text or binary.
func IsResults(head []byte) bool { return isBinary(head) || textResults.Match(head) }

func isBinary(data []byte) bool { return len(data) > 0 && data[0] == versionTag }

// resultEntry is an Entry as protojson writes it.
type resultEntry struct {
	Device, HLO string
	Result      struct {
		RunTime   string
		Failure   *struct{ Kind, Msg any }
		Algorithm json.RawMessage
		Conv      *struct{ Algorithm json.Number }
		Plan      *struct{ ExecPlanID string } `json:"cudaConvPlan"`
	}
}

// ParseResults returns the convolutions in a file written by --xla_gpu_dump_autotune_results_to,
// each with its choice. It passes over the entries for other instructions.
func ParseResults(data []byte) (convs []Conv, err error) {
	message := dynamicpb.NewMessage(resultsSchema())
	if isBinary(data) {
		err = proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, message)
	} else if err = checkNesting(data); err == nil {
		err = prototext.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, message)
	}
	if err == nil {
		data, err = protojson.Marshal(message)
	}
	var file struct{ Convs, Results []resultEntry }
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil {
		return nil, fmt.Errorf("autotune results: %w", err)
	}
	for i, entry := range slices.Concat(file.Convs, file.Results) {
		found := ParseHLO(entry.HLO)
		if len(found) == 0 && strings.Contains(entry.HLO, "__cudnn$conv") {
			found = []Conv{{Err: errors.New("hlo is not an instruction")}}
		}
		for _, c := range found {
			c.Place, c.Device = i+1, entry.Device
			c.Err = cmp.Or(c.Err, entry.describe(&c))
			convs = append(convs, c)
		}
	}
	return convs, nil
}

// checkNesting guards the stack, as prototext sets no limit on the fields that it skips.
func checkNesting(text []byte) error {
	const limit = 100
	depth := 0
	var closer byte // of the string or comment that is open
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case closer != 0:
			if b == closer {
				closer = 0
			} else if b == '\\' && closer != '\n' {
				i++
			}
		case b == '"' || b == '\'':
			closer = b
		case b == '#':
			closer = '\n'
		case b == '{' || b == '<':
			if depth++; depth > limit {
				return fmt.Errorf("messages nest more than %d deep", limit)
			}
		case b == '}' || b == '>':
			depth--
		}
	}
	return nil
}

// describe replaces what the instruction says of its algorithm, which predates the tuning.
func (e *resultEntry) describe(c *Conv) (err error) {
	r := &e.Result
	c.Config, c.Note = nil, ""
	if c.RunTime, err = time.ParseDuration(cmp.Or(r.RunTime, "0s")); err != nil {
		return fmt.Errorf("run_time: %w", err)
	}
	switch {
	case r.Algorithm != nil:
		err = c.choose(`{"algorithm":` + string(r.Algorithm) + "}")
	case r.Conv != nil:
		c.Note = legacyNote(cmp.Or(r.Conv.Algorithm, "0"))
	case r.Plan != nil:
		c.Note = fmt.Sprintf("XLA chose the legacy plan %.80q, which is not an engine", r.Plan.ExecPlanID)
	}
	if f := r.Failure; f != nil {
		c.Note = fmt.Sprintf("XLA recorded the failure %v: %.200v", cmp.Or[any](f.Kind, "UNKNOWN"), cmp.Or[any](f.Msg, "no message"))
	}
	return err
}
