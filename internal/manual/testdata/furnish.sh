# The files that the manual takes its reader to have.
mkdir -p cases/abs xla_dump
cp examples/{log,div_strided,nms}.prototxt cases/
cp examples/log.prototxt cases/abs/case_0.prototxt
sed -E 's/"algo_id":"28"/"algo_id":"0"/; s/"tuning_knobs":\{[^}]*\}/"tuning_knobs":{}/' examples/tuning/block.hlo >xla_dump/block.hlo # an engine that the stand-in has
ln -s "$(command -v backend)" my_kernels
