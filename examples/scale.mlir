// y = 2x, in tiles of 512 with two buffers for each of x and y. It has no flags:
// run it to see the hazards, and with --insert-sync to have them put right.
module {
  func.func @scale(%x: memref<?xf32, 22>, %y: memref<?xf32, 22>, %n: i32) attributes {ascendc.aicore, ascendc.global} {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c2 = arith.constant 2 : i32
    %tile = arith.constant 512 : i32
    %bytes = arith.constant 4096 : i32
    %factor = arith.constant 2.0 : f32
    %xs = ascendc.global_tensor : !ascendc.global_tensor<*xf32>
    %ys = ascendc.global_tensor : !ascendc.global_tensor<*xf32>
    ascendc.global_tensor.set_global_buffer %xs, %x : !ascendc.global_tensor<*xf32>, memref<?xf32, 22>
    ascendc.global_tensor.set_global_buffer %ys, %y : !ascendc.global_tensor<*xf32>, memref<?xf32, 22>
    %pipe = ascendc.pipe
    %inBuf = ascendc.tbuf : <veccalc>
    %outBuf = ascendc.tbuf : <veccalc>
    ascendc.pipe.init_buffer %pipe, %inBuf, %bytes : !ascendc.tbuf<veccalc>, i32
    ascendc.pipe.init_buffer %pipe, %outBuf, %bytes : !ascendc.tbuf<veccalc>, i32
    %ins = ascendc.tbuf.get_tensor %inBuf : !ascendc.tbuf<veccalc>, !ascendc.local_tensor<*xf32>
    %outs = ascendc.tbuf.get_tensor %outBuf : !ascendc.tbuf<veccalc>, !ascendc.local_tensor<*xf32>
    %tiles = arith.divsi %n, %tile : i32
    scf.for %i = %c0 to %tiles step %c1 : i32 {
      %side = arith.remsi %i, %c2 : i32
      %half = arith.muli %side, %tile : i32
      %start = arith.muli %i, %tile : i32
      %in = ascendc.local_tensor.subindex %ins[%half] : !ascendc.local_tensor<*xf32>, i32, !ascendc.local_tensor<*xf32>
      %out = ascendc.local_tensor.subindex %outs[%half] : !ascendc.local_tensor<*xf32>, i32, !ascendc.local_tensor<*xf32>
      %from = ascendc.global_tensor.subindex %xs[%start] : !ascendc.global_tensor<*xf32>, i32, !ascendc.global_tensor<*xf32>
      %to = ascendc.global_tensor.subindex %ys[%start] : !ascendc.global_tensor<*xf32>, i32, !ascendc.global_tensor<*xf32>
      ascendc.data_copy_l2 %in, %from, %tile : !ascendc.local_tensor<*xf32>, !ascendc.global_tensor<*xf32>, i32
      ascendc.muls_l2 %out, %in, %factor, %tile {isSetMask} : !ascendc.local_tensor<*xf32>, !ascendc.local_tensor<*xf32>, f32, i32
      ascendc.data_copy_l2 %to, %out, %tile : !ascendc.global_tensor<*xf32>, !ascendc.local_tensor<*xf32>, i32
    }
    return
  }
}
