package compare

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opkiln/opkiln/tensorfile"
)

// A naming is what a tensor's file name and entry say of it.
type naming struct {
	// name is the same from run to run: it has no task id, stream or time stamp.
	name string
	// node is the name without its folders and the operator's type, for a graph that another framework has dumped.
	node   string
	place  string // such as "output.0"
	layout string // as the file's name gives it
	// dumped marks the name of a dump. time and task are its place in the order of execution.
	dumped bool
	time   uint64
	task   int
	order  string // sorts the files by name, with numbers by their value
}

var (
	// extracted is a tensor that the vendor's tools took from a dump: DUMP.output.0, and perhaps its format and dtype.
	extracted = regexp.MustCompile(`^(.+)\.((?:in|out)put\.\d+)(?:\.(\w+))?(?:\.\w+)*$`)
	// golden is how those tools want a framework's outputs named: NODE.INDEX.TIME.
	golden    = regexp.MustCompile(`^(.+)\.(\d+)\.(\d{16})$`)
	placed    = regexp.MustCompile(`^((?:in|out)put)[._]?(\d+)$`)
	timeStamp = regexp.MustCompile(`^\d{14,}$`)
	digits    = regexp.MustCompile(`\d+`)
)

// nameOf names an entry of a file, or the file's only tensor if entry is empty. inFolder is as in listFile.
func nameOf(file, inFolder, entry, place string) naming {
	n := naming{place: place, order: digits.ReplaceAllStringFunc(inFolder, func(number string) string {
		return strings.Repeat("0", max(20-len(number), 0)) + number
	})}
	stem := filepath.Base(file)
	if tensorfile.FormatOf(stem) != "" {
		stem = strings.TrimSuffix(stem, path.Ext(stem))
	}
	dump, parts := stem, extracted.FindStringSubmatch(stem)
	if parts != nil && entry == "" {
		dump = parts[1]
	}
	launch, isDump := tensorfile.ParseLaunch(dump)
	switch m := golden.FindStringSubmatch(stem); {
	case isDump && dump != stem:
		n.place, n.layout, entry = parts[2], parts[3], parts[2]
		fallthrough
	case isDump && (entry != "" || tensorfile.FormatOf(file) == ""):
		stem, n.dumped, n.time, n.task = launch.Op, true, launch.Time, launch.Task
		_, n.node, _ = strings.Cut(stem, ".")
	case m != nil && entry == "":
		stem, n.node, n.dumped = m[1], m[1], true
		n.place, entry = "output."+m[2], "output."+m[2]
		n.time, _ = strconv.ParseUint(m[3], 10, 64)
	default:
		n.node = stem
	}
	if m := placed.FindStringSubmatch(cmp.Or(entry, stem)); m != nil && n.place == "" {
		n.place = m[1] + "." + m[2]
	}
	folders := slices.DeleteFunc(strings.Split(path.Dir(inFolder), "/"), timeStamp.MatchString)
	n.name = path.Join(append(folders, stem)...)
	if entry != "" {
		n.name, n.node = n.name+"."+entry, n.node+"."+entry
	}
	if entry != "" && inFolder == "" {
		n.name = entry
	}
	return n
}

// compare orders dumps as they were made, and other files by name.
func (n *naming) compare(m *naming) int {
	return cmp.Or(cmp.Compare(n.time, m.time), cmp.Compare(n.task, m.task), cmp.Compare(n.order, m.order))
}

func (n *naming) isInput() bool { return strings.HasPrefix(n.place, "input") }
