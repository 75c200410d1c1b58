package xla

import (
	"sync"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	_ "google.golang.org/protobuf/types/known/durationpb" // for run_time
	_ "google.golang.org/protobuf/types/known/wrapperspb" // for workspace_size
)

// resultsDescriptor has the fields of XLA's AutotuneResults that concern convolutions. It is not
// generated and not registered, so a program can link XLA's own definitions beside it.
const resultsDescriptor = `
name: "results.proto" syntax: "proto3"
dependency: ["google/protobuf/duration.proto", "google/protobuf/wrappers.proto"]
message_type { name: "Results"
  field { number: 3 name: "convs" type_name: "Entry" label: LABEL_REPEATED }
  field { number: 4 name: "results" type_name: "Entry" label: LABEL_REPEATED } }
message_type { name: "Entry"
  field { number: 1 name: "device" type: TYPE_STRING }
  field { number: 2 name: "hlo" type: TYPE_STRING }
  field { number: 3 name: "result" type_name: "Result" } }
message_type { name: "Result"
  field { number: 5 name: "conv" type_name: "Legacy" }
  field { number: 7 name: "failure" type_name: "Failure" }
  field { number: 9 name: "run_time" type_name: ".google.protobuf.Duration" }
  field { number: 15 name: "cuda_conv_plan" type_name: "Plan" }
  field { number: 16 name: "algorithm" type_name: "Algorithm" } }
message_type { name: "Legacy"
  field { number: 1 name: "algorithm" type: TYPE_INT64 } }
message_type { name: "Plan"
  field { number: 1 name: "exec_plan_id" type: TYPE_STRING } }
message_type { name: "Failure"
  field { number: 1 name: "kind" type_name: "Kind" }
  field { number: 2 name: "msg" type: TYPE_STRING }
  enum_type { name: "Kind"
    value: [{ number: 0 name: "UNKNOWN" }, { number: 1 name: "REDZONE_MODIFIED" },
            { number: 2 name: "WRONG_RESULT" }, { number: 3 name: "DISQUALIFIED" }] } }
message_type { name: "Algorithm"
  field { number: 1 name: "algo_id" type: TYPE_INT64 }
  field { number: 2 name: "math_type" type_name: "MathType" }
  field { number: 4 name: "tuning_knobs" type_name: "TuningKnobsEntry" label: LABEL_REPEATED }
  field { number: 5 name: "is_cudnn_frontend" type: TYPE_BOOL }
  field { number: 6 name: "workspace_size" type_name: ".google.protobuf.UInt64Value" }
  enum_type { name: "MathType"
    value: [{ number: 0 name: "DEFAULT_MATH" }, { number: 1 name: "TENSOR_OP_MATH" }] }
  nested_type { name: "TuningKnobsEntry" options { map_entry: true }
    field { number: 1 name: "key" type: TYPE_INT64 }
    field { number: 2 name: "value" type: TYPE_INT64 } } }
`

var resultsSchema = sync.OnceValue(func() protoreflect.MessageDescriptor {
	var source descriptorpb.FileDescriptorProto
	if err := prototext.Unmarshal([]byte(resultsDescriptor), &source); err != nil {
		panic(err)
	}
	file, err := protodesc.NewFile(&source, protoregistry.GlobalFiles)
	if err != nil {
		panic(err)
	}
	return file.Messages().ByName("Results")
})
