# Places and routes the Verilog in rtl/ without I/O buffers, under the clock in clock.xdc.
# Settings: top, part.

if {[llength [get_parts -quiet $part]] == 0} {
    puts "ERROR: the part $part is not installed"
    exit 1
}

# Vitis HLS names the contents of its memories relative to the Verilog.
cd rtl
read_verilog [lsort [glob *.v]]
read_xdc -mode out_of_context ../clock.xdc
synth_design -top $top -part $part -mode out_of_context
cd ..

opt_design
place_design
phys_opt_design
route_design

report_utilization -file utilization_routed.rpt
report_timing_summary -file timing_summary_routed.rpt
write_checkpoint -force routed.dcp
