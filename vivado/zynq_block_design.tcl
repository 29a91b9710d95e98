# A Zynq UltraScale+ block design around the kernel's IP, through to a bitstream.
# Settings: top, part, board_part (a pattern), clock_mhz.

proc require {objects what} {
    if {[llength $objects] == 0} {
        puts "ERROR: $what is not installed"
        exit 1
    }
    return [lindex $objects end]
}

# The rule adds the interconnect, the clock and the reset. `target` is the end that it is applied to.
proc connect_axi {master slave target} {
    set config [list Clk_master Auto Clk_slave Auto Clk_xbar Auto Master /$master Slave /$slave \
                    ddr_seg Auto intc_ip {New AXI SmartConnect} master_apm 0]
    apply_bd_automation -rule xilinx.com:bd_rule:axi4 -config $config [get_bd_intf_pins $target]
}

require [get_parts -quiet $part] "the part $part"
set board [require [get_board_parts -quiet -latest_file_version $board_part] "the board file $board_part"]

create_project -force -part $part modmill project
set_property board_part $board [current_project]
set_property ip_repo_paths [list ../ip/hls/impl/ip] [current_project]
update_ip_catalog

create_bd_design system
create_bd_cell -type ip -vlnv [require [get_ipdefs xilinx.com:ip:zynq_ultra_ps_e:*] "the Zynq IP"] ps
apply_bd_automation -rule xilinx.com:bd_rule:zynq_ultra_ps_e -config {apply_board_preset 1} [get_bd_cells ps]
# M_AXI_GP0 is the port HPM0_FPD; S_AXI_GP2 and S_AXI_GP3 are HP0 and HP1.
set_property -dict [list \
    CONFIG.PSU__USE__M_AXI_GP0 1 \
    CONFIG.PSU__USE__M_AXI_GP1 0 \
    CONFIG.PSU__USE__M_AXI_GP2 0 \
    CONFIG.PSU__USE__S_AXI_GP2 1 \
    CONFIG.PSU__USE__S_AXI_GP3 1 \
    CONFIG.PSU__USE__IRQ0 1 \
    CONFIG.PSU__FPGA_PL0_ENABLE 1 \
    CONFIG.PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ $clock_mhz] [get_bd_cells ps]

create_bd_cell -type ip -vlnv [require [get_ipdefs xilinx.com:hls:${top}:*] "the kernel's IP"] kernel
connect_axi ps/M_AXI_HPM0_FPD kernel/s_axi_control kernel/s_axi_control
connect_axi kernel/m_axi_gmem0 ps/S_AXI_HP0_FPD ps/S_AXI_HP0_FPD
connect_axi kernel/m_axi_gmem1 ps/S_AXI_HP1_FPD ps/S_AXI_HP1_FPD
connect_bd_net [get_bd_pins kernel/interrupt] [get_bd_pins ps/pl_ps_irq0]
assign_bd_address
validate_bd_design
save_bd_design

add_files -norecurse [list [make_wrapper -top -files [get_files system.bd]]]
set_property top system_wrapper [current_fileset]
launch_runs impl_1 -to_step write_bitstream -jobs 4
wait_on_run impl_1
if {[get_property PROGRESS [get_runs impl_1]] ne "100%"} {
    puts "ERROR: implementation stopped: [get_property STATUS [get_runs impl_1]]. See project/modmill.runs"
    exit 1
}

open_run impl_1
report_utilization -file utilization_routed.rpt
report_timing_summary -file timing_summary_routed.rpt
file copy -force project/modmill.runs/impl_1/system_wrapper.bit modmill.bit
write_hw_platform -fixed -include_bit -force -file modmill.xsa
