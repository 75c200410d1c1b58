package arm64

import "slices"

// hoist moves constants, arguments and what follows from them out of loops, as far as registers are free.
func (p *program) hoist() {
	for end := 0; end < len(p.code); end++ { // so inner loops choose first
		back := p.code[end]
		top := slices.IndexFunc(p.code[:end], func(i *instruction) bool { return back.kind == branch && i.kind == label && i.target == back.target })
		if top >= 0 {
			p.hoistFrom(top, end)
			end = slices.Index(p.code, back)
		}
	}
}

// hoistFrom treats the loop from a label to the branch back. Code that some turns skip stays where it is.
func (p *program) hoistFrom(top, end int) {
	room, only, varies := p.room(top, end), p.definitions(), map[reg]bool{}
	for _, i := range p.code[top:end] {
		varies[i.dst] = true
	}
	var before, inside []*instruction
	skips := map[string]bool{} // labels ahead, to which there are jumps
	for _, i := range p.code[top:end] {
		switch {
		case i.kind == label:
			delete(skips, i.target)
		case i.kind > label && slices.ContainsFunc(inside, func(l *instruction) bool { return l.kind == label && l.target == i.target }):
		case i.kind > label:
			skips[i.target] = true
		case i.isPure() && len(skips) == 0 && only[i.dst] != nil && !slices.ContainsFunc(i.args, func(r reg) bool { return varies[r] }):
			if twin := slices.IndexFunc(before, i.repeats); twin >= 0 {
				for _, reader := range p.code {
					reader.replace(i.dst, before[twin].dst)
				}
				continue
			}
			if room[i.dst.class()] > 0 {
				room[i.dst.class()]--
				before, varies[i.dst] = append(before, i), false
				continue
			}
		}
		inside = append(inside, i)
	}
	p.code = slices.Concat(p.code[:top], before, inside, p.code[end:])
}

func (i *instruction) repeats(other *instruction) bool {
	return i.kind == other.kind && i.text == other.text && slices.Equal(i.args, other.args)
}

// room returns how many registers of each class are free all through some code, less one that the allocator may need.
func (p *program) room(first, last int) (room [2]int) {
	var most [2]int
	for _, live := range p.liveAfter()[first : last+1] {
		var count [2]int
		for _, r := range live {
			count[r.class()]++
			most[r.class()] = max(most[r.class()], count[r.class()])
		}
	}
	for class := range room {
		room[class] = len(available[class]) - most[class] - 1
	}
	return room
}
