package arm64

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// print writes the body of a function, with the given numbers for its registers.
func (p *program) print(text *bytes.Buffer, numbers map[reg]int) {
	code := slices.DeleteFunc(p.code, func(i *instruction) bool { return i.kind == copying && numbers[i.dst] == numbers[i.args[0]] })
	var asides []string
	for n := 0; n < len(code); n++ {
		i := code[n]
		if n+1 < len(code) && i.pairsWith(code[n+1], numbers) {
			n++
			i.text = strings.Replace(i.paired, "{next}", strconv.Itoa(numbers[code[n].moved()]), 1)
		}
		printLines(text, i.fill(i.text, numbers))
		asides = append(asides, i.fill(i.aside, numbers))
	}
	printLines(text, "RET\n"+strings.Join(asides, "\n"))
}

func printLines(text *bytes.Buffer, lines string) {
	for line := range strings.FieldsFuncSeq(lines, func(r rune) bool { return r == '\n' }) {
		if !strings.HasSuffix(line, ":") {
			text.WriteByte('\t')
		}
		text.WriteString(line + "\n")
	}
}

// fill puts the numbers of i's registers into its text or its aside.
func (i *instruction) fill(text string, numbers map[reg]int) string {
	word := i.word
	for n, r := range slices.Concat([]reg{i.dst}, i.args) {
		text = strings.ReplaceAll(text, fmt.Sprintf("{%d}", n), strconv.Itoa(numbers[r]))
		if i.word != 0 {
			word |= uint32(numbers[r]) << [...]int{0, 5, 16}[n]
		}
	}
	if word == 0 || text == "" {
		return text
	}
	return fmt.Sprintf("WORD $0x%08x // %s", word, text)
}

// moved returns the vector that i loads or stores.
func (i *instruction) moved() reg {
	if i.dst != 0 {
		return i.dst
	}
	return i.args[1]
}

// pairsWith reports whether one LDP or STP can do the work of both i and next.
func (i *instruction) pairsWith(next *instruction, numbers map[reg]int) bool {
	const reach = 64 * vectorBytes
	return i.paired != "" && next.paired != "" && (i.dst == 0) == (next.dst == 0) &&
		i.args[0] == next.args[0] && next.at == i.at+vectorBytes && i.at%vectorBytes == 0 && -reach <= i.at && i.at < reach &&
		(i.dst == 0 || numbers[i.dst] != numbers[next.dst])
}
