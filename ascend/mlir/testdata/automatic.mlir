#x = loc("x")
!LT = !ascendc.local_tensor<?xf32>
!GT = !ascendc.global_tensor<*xf32>
!Plan = !emitasc.py_struct<"Plan", [i32, i64], ["tiles", "width"]>
module {
  func.func private @square(%arg0: !LT, %arg1: !LT, %arg2: i64) -> (i32, i64) {
    "ascendc.mul_l2"(%arg0, %arg1, %arg1, %arg2) <{isSetMask}> : (!LT, !LT, !LT, i64) -> () loc(#square)
    %0 = "arith.constant"() <{value = 1 : i32}> : () -> i32
    return %0, %arg2 : i32, i64
  }
  func.func @squares(%arg0: memref<?xf32, 22> loc(#x), %arg1: memref<?xf32, 22> loc("y"("k.py":3:0)),
                     %arg2: memref<?x!emitasc.py_struct<"Plan", [i32, i64], ["tiles", "width"]>, 22> loc("plan"),
                     %arg3: memref<?xui64, 22>) attributes {ascendc.aicore, ascendc.global} {
    ascendc.set_ffts_base_addr %arg3 : memref<?xui64, 22>
    %plan = emitasc.copy_struct %arg2 : memref<?x!emitasc.py_struct<"Plan", [i32, i64], ["tiles", "width"]>, 22>, !Plan
    %tiles = emitasc.member %plan "tiles" : !Plan, i32
    %c0 = arith.constant 0 : i32
    %start = arith.constant 0 : i64
    %end:2 = scf.while (%i = %c0, %at = %start) : (i32, i64) -> (i32, i64) {
      %more = arith.cmpi slt, %i, %tiles : i32
      scf.condition(%more) %i, %at : i32, i64
    } do {
    ^bb0(%i: i32, %at: i64):
      %width = emitasc.member %plan "width" : !Plan, i64
      %in = ascendc.local_tensor_auto(%width) : <?xf32>
      %out = ascendc.local_tensor_auto(%width) : <?xf32>
      %index = arith.index_cast %at : i64 to index
      %from = emitasc.ptr_offset %arg0[%index] : memref<?xf32, 22>, memref<?xf32, 22>
      %to = emitasc.ptr_offset %arg1[%index] : memref<?xf32, 22>, memref<?xf32, 22>
      %xs = ascendc.global_tensor : !GT
      %ys = ascendc.global_tensor : !GT
      ascendc.global_tensor.set_global_buffer %xs, %from : !GT, memref<?xf32, 22>
      ascendc.global_tensor.set_global_buffer %ys, %to : !GT, memref<?xf32, 22>
      ascendc.data_copy_l2 %in, %xs, %width : !LT, !GT, i64 loc(callsite("k.py":20:4 at "k.py":9:4))
      %step:2 = func.call @square(%out, %in, %width) : (!LT, !LT, i64) -> (i32, i64)
      %first = arith.cmpi eq, %i, %c0 : i32
      %chosen = scf.if %first -> (!LT) {
        scf.yield %in : !LT
      } else {
        scf.yield %out : !LT
      }
      ascendc.data_copy_l2 %ys, %chosen, %width : !GT, !LT, i64
      %next = arith.addi %i, %step#0 : i32
      %further = arith.addi %at, %step#1 : i64
      scf.yield %next, %further : i32, i64
    }
    return
  }
}
#square = loc("product"("k.py":31:4))
