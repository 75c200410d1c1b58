package ascend

import "github.com/opkiln/opkiln/ascend/ir"

// DataCopy moves whole blocks of 32 bytes. What follows src chooses the form:
//
//	DataCopy(dst, src, count)                                      // elements, rounded down to whole blocks
//	DataCopy(dst, src, DataCopyParams{})                           // bursts with gaps between them
//	DataCopy(dst, src, Nd2NzParams{})                              // rows into fractals
//	DataCopy(dst, src, Nz2NdParamsFull{})                          // fractals into rows
//	DataCopy(dst, src, []SliceInfo{…}, []SliceInfo{…}, dims)       // a slice of dst and one of src
//	DataCopy(dst, src, DataCopyParams{}, DataCopyEnhancedParams{}) // from CO1 to UB on Atlas 310P
//
// The two element types are the same, except on the way to the bias table and out of CO1.
func DataCopy[T, U Element](dst Tensor[T], src Tensor[U], how ...Value) {
	move("DataCopy", dst, src, how)
}

// DataCopyPad moves bursts of any number of bytes between GM and UB, where each starts a block:
//
//	DataCopyPad(local, global, DataCopyExtParams{}, DataCopyPadExtParams{})
//	DataCopyPad(global, local, DataCopyExtParams{})
//	DataCopyPad(tscm, local, DataCopyExtParams{}, Nd2NzParams{}) // out to a workspace, and on into fractals
//
// It also takes DataCopyParams and DataCopyPadParams, with the same units.
func DataCopyPad[T Element](dst, src Tensor[T], how ...Value) { move("DataCopyPad", dst, src, how) }

func move(name string, dst, src symbolic, how []Value) {
	if dst == nil {
		fail("%s: dst is nil", name)
	}
	dst.traced().k.overload(name, []Value{dst, src}, how...)
}

// SetPadValue sets the padding of later calls of DataCopyPad whose IsPad is false.
func SetPadValue[T Element](k *Builder, x Value) { k.call(ir.SetPadValue, Const[T](k, x), VecIn) }
