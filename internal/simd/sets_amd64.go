//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// supportedSets honours GODEBUG=cpu.avx512f=off and cpu.avx2=off.
func supportedSets() (installers []func(*Table)) {
	x86 := &cpu.X86
	if !x86.HasAVX2 || !x86.HasFMA { // every processor with both also has F16C
		return nil
	}
	if x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512BW && x86.HasAVX512VL && x86.HasBMI2 {
		installers = append(installers, installAVX512)
	}
	return append(installers, installAVX2)
}
