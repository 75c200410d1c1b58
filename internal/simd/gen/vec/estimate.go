package vec

// Estimates is a Machine whose estimates have a relative error under 2^−14, so that one
// step of Newton's method makes them as precise as F32 lanes. They are exact for 0 and ∞.
type Estimates interface {
	Reciprocal(v Reg) Reg
	ReciprocalSqrt(v Reg) Reg
}

// HasEstimates reports whether Vec.Reciprocal and Vec.ReciprocalSqrt may be used.
func (k *Kernel) HasEstimates() bool {
	_, has := k.Machine.(Estimates)
	return has
}

// Reciprocal estimates 1/v.
func (v Vec) Reciprocal() Vec { return v.each(v.k.Machine.(Estimates).Reciprocal) }

// ReciprocalSqrt estimates 1/√v.
func (v Vec) ReciprocalSqrt() Vec { return v.each(v.k.Machine.(Estimates).ReciprocalSqrt) }
