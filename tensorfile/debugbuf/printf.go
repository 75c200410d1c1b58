package debugbuf

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strings"
)

// maxText is the most that one call of printf may print. Slots can name one string many times.
const maxText = 1 << 20

// conversion matches C's: flags, width, precision, length and verb. Widths stop at three digits.
var conversion = regexp.MustCompile(`%([-+ #0]{0,5}\d{0,3})(\.\d{0,3})?(?:hh?|ll?|[Ljzt])?([diuoxXpfFeEgGcs%])`)

// Sprintf returns what a kernel's printf prints. Arguments are Go integers, floats, bools and
// strings. As on the device, every integer has 64 bits, so %u and %x show -1 with all of them set.
func Sprintf(format string, args ...any) (string, error) {
	return expand(format, func(i int, verb byte) (any, error) {
		if i >= len(args) {
			return nil, fmt.Errorf("there are only %d", len(args))
		}
		switch v := reflect.ValueOf(args[i]); {
		case verb == 's' && v.Kind() == reflect.String:
			return v.String(), nil
		case isFloatVerb(verb) && v.CanFloat():
			return v.Float(), nil
		case verb == 's' || isFloatVerb(verb):
		case v.CanInt():
			return uint64(v.Int()), nil
		case v.CanUint():
			return v.Uint(), nil
		case v.Kind() == reflect.Bool:
			return map[bool]uint64{true: 1}[v.Bool()], nil
		}
		return nil, fmt.Errorf("%%%c does not print a %T", verb, args[i])
	})
}

// printBody formats the body of a print record: 8-byte slots, of which the first leads to the
// format, and then the strings.
func printBody(body []byte) (string, error) {
	const slot = 8
	if len(body) < slot {
		return "", fmt.Errorf("%d bytes are too few for a format", len(body))
	}
	text := func(at int) (string, error) {
		distance := binary.LittleEndian.Uint64(body[at:])
		if distance >= uint64(len(body)-at) {
			return "", fmt.Errorf("a string lies %d bytes on, past the record's end", distance)
		}
		s, _, _ := bytes.Cut(body[at+int(distance):], []byte{0})
		return string(s), nil
	}
	format, err := text(0)
	if err != nil {
		return "", err
	}
	slots := int(binary.LittleEndian.Uint64(body)) / slot
	return expand(format, func(i int, verb byte) (any, error) {
		if i+1 >= slots {
			return nil, fmt.Errorf("there are only %d", max(slots-1, 0))
		}
		switch bits := binary.LittleEndian.Uint64(body[(i+1)*slot:]); {
		case verb == 's':
			return text((i + 1) * slot)
		case !isFloatVerb(verb):
			return bits, nil
		case bits>>32 == 0:
			return float64(math.Float32frombits(uint32(bits))), nil
		default:
			return math.Float64frombits(bits), nil
		}
	})
}

func isFloatVerb(verb byte) bool { return strings.IndexByte("fFeEgG", verb) >= 0 }

// expand replaces the conversions of a format. arg gives a string, a float64 or a uint64, to suit the verb.
func expand(format string, arg func(i int, verb byte) (any, error)) (string, error) {
	var out strings.Builder
	for i, rest, spent := 0, format, 0; ; {
		m := conversion.FindStringSubmatchIndex(rest)
		if m == nil {
			return out.String() + rest, nil
		}
		out.WriteString(rest[:m[0]])
		flags, precision, verb := rest[m[2]:m[3]], rest[max(m[4], 0):max(m[5], 0)], rest[m[6]]
		if rest = rest[m[1]:]; verb == '%' {
			out.WriteByte('%')
			continue
		}
		value, err := arg(i, verb)
		if i++; err != nil {
			return "", fmt.Errorf("argument %d of %.60q: %w", i, format, err)
		}
		if s, isText := value.(string); isText { // a precision would hide how much was read
			spent += len(s)
		}
		if out.WriteString(convert(flags, precision, verb, value)); max(spent, out.Len()) > maxText {
			return "", fmt.Errorf("%.60q prints more than %d bytes", format, maxText)
		}
	}
}

// convert bridges the differences between C's verbs and Go's.
func convert(flags, precision string, verb byte, value any) string {
	bits, _ := value.(uint64)
	switch x, _ := value.(float64); {
	case verb == 'd' || verb == 'i':
		verb, value = 'd', int64(bits)
	case verb == 'u':
		verb = 'd'
	case verb == 'p':
		verb, value = 's', fmt.Sprintf("%#x", bits)
	case verb == 'c':
		verb, value = 's', string([]byte{byte(bits)})
	case math.IsNaN(x) || math.IsInf(x, 0):
		name := strings.ToLower(strings.TrimPrefix(fmt.Sprint(x), "+"))
		if verb < 'a' {
			name = strings.ToUpper(name)
		}
		flags, precision, verb, value = strings.TrimLeft(flags, "0"), "", 's', name
	case isFloatVerb(verb) && precision == "":
		precision = ".6"
	}
	return fmt.Sprintf("%"+flags+precision+string(verb), value)
}
