package ir

// What is known of a struct's fields before the kernel runs.

// given returns what field i was constructed from, or nil if it has its default or the struct was not constructed here.
func (v *Value) given(i int) *Value {
	if v.Def == nil || v.Def.Code != Construct {
		return nil
	}
	return v.Def.Args[i]
}

// knownWords returns the fields for package plain to decode. Those that are not constants have their defaults.
func (v *Value) knownWords() []uint64 {
	words := make([]uint64, len(v.Type.Fields))
	for i, field := range v.Type.Fields {
		words[i] = field.Default
		if given := v.given(i); given != nil && given.IsConstant() {
			words[i] = given.Bits
		}
	}
	return words
}

// fieldOf returns a field of a static struct.
func fieldOf(v *Value, name string) uint64 { return v.knownWords()[v.Type.FieldIndex(name)] }

// maySet reports whether a field may be other than 0.
func (v *Value) maySet(name string) bool {
	given := v.given(v.Type.FieldIndex(name))
	return v.Def == nil || v.Def.Code != Construct || given != nil && !given.IsConstant() || fieldOf(v, name) != 0
}
