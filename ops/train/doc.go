// Package train has operators that only training needs: the AdamW optimiser, focal loss,
// the steps of synchronised batch normalisation, mixture-of-experts dispatch, and the
// lattice recursion of RNN-T losses.
//
// They keep the conventions of package ops, and run on the host only. Tensors that an
// operator updates in place must be supplied, and must not share memory with its others.
package train
