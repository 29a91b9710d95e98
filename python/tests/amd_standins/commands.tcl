# Stand-ins for the Tcl commands of Vitis HLS (UG1399) and Vivado (UG835): tclsh commands.tcl TOOL SCRIPT
#
# Only documented commands and options exist. Each call is checked against the state that it needs, and
# appended to $STANDIN_TCL_RECORD; tools.py then writes the reports that the recorded calls ask for.

lassign $argv tool script
set argv {}
set record [open $env(STANDIN_TCL_RECORD) a]
fconfigure $record -buffering line -encoding utf-8
set fault $env(STANDIN_FAULT)

# In `options`, "-name=" takes any value, "-name=a|b" one of those, and "-name" none.
# The body sees them in the dict `given`, and the other arguments in the list `rest`.
proc command {name options positionals {body {}}} {
    proc ::$name args "
        lassign \[parse [list $name $options $positionals] \$args\] given rest
        $body"
}

proc parse {name options positionals arguments} {
    puts $::record [join [list $name {*}$arguments] \t]
    set ::called($name) 1
    set given {}
    set rest {}
    while {[llength $arguments]} {
        set arguments [lassign $arguments word]
        set valued [lsearch -inline -glob $options $word=*]
        if {![string match -* $word]} {
            lappend rest $word
        } elseif {$word in $options} {
            dict set given $word 1
        } elseif {$valued ne "" && [llength $arguments]} {
            set arguments [lassign $arguments value]
            set choices [split [lindex [split $valued =] 1] |]
            if {[llength $choices] && $value ni $choices} { error "$name: $word cannot be $value" }
            dict set given $word $value
        } else {
            error "$name: unknown option $word"
        }
    }
    if {[llength $rest] ni $positionals} { error "$name: wrong number of arguments" }
    return [list $given $rest]
}

proc after_calling {args} {
    foreach name $args {
        if {![info exists ::called($name)]} { error "[lindex [info level -1] 0] comes before $name" }
    }
}

proc must_exist {paths} {
    foreach path $paths {
        if {![file exists $path]} { error "there is no $path" }
    }
}

proc synthesized {} {
    after_calling open_solution
    must_exist [list $::project/$::solution/syn/report/csynth.xml]
}

if {$tool eq "vitis_hls"} {
    command open_project {-reset -upgrade} 1 {
        set ::project [lindex $rest 0]
        if {[dict exists $given -reset]} { file delete -force $::project }
    }
    command set_top {} 1 { after_calling open_project }
    command add_files {-tb -blackbox -cflags= -csimflags=} 1 {
        after_calling open_project
        must_exist [lindex $rest 0]
    }
    command open_solution {-reset -flow_target=vitis|vivado} 1 {
        after_calling open_project
        set ::solution [lindex $rest 0]
    }
    command set_part {} 1 {
        after_calling open_solution
        if {$::fault eq "part"} { error "\[HLS 200-1023\] Part '[lindex $rest 0]' is not installed." }
    }
    command create_clock {-period= -name=} 0 { after_calling open_solution }
    command csim_design {-O -argv= -clean -setup} 0 { after_calling add_files open_solution }
    command csynth_design {} 0 { after_calling add_files set_top set_part create_clock }
    command cosim_design {-O -argv= -rtl=verilog|vhdl -setup} 0 synthesized
    command export_design {-format=ip_catalog|xo|syn_dcp -flow=syn|impl -output=} 0 synthesized
} else {
    command get_parts {-quiet -regexp -filter=} {0 1} { if {$::fault ne "part"} { return $rest } }
    command get_board_parts {-quiet -latest_file_version} {0 1} { string map {* 1.1} $rest }
    command get_ipdefs {-quiet -all -filter=} {0 1} {
        after_calling create_project update_ip_catalog
        string map {* 1.0} $rest
    }
    foreach name {get_bd_cells get_bd_pins get_bd_intf_pins} {
        command $name {-quiet} 1 {
            set cell [lindex [split [lindex $rest 0] /] 0]
            if {$cell ni $::cells} { error "there is no cell $cell" }
            return $rest
        }
    }
    foreach name {get_files get_runs get_ports} { command $name {-quiet} 1 { return $rest } }
    foreach name {current_project current_fileset} { command $name {} 0 { after_calling create_project } }
    command get_property {} 2 {
        after_calling wait_on_run
        dict get [expr {$::fault eq "run" ? {PROGRESS 40% STATUS {place_design ERROR}} : {PROGRESS 100%}}] \
            [lindex $rest 0]
    }
    command set_property {-dict=} {1 3} {
        if {[lindex $rest 0] eq "ip_repo_paths"} { must_exist [list [lindex $rest 1 0]/component.xml] }
    }

    command read_verilog {-sv -library=} 1 { must_exist [lindex $rest 0] }
    command read_xdc {-mode=out_of_context} 1 { source [lindex $rest 0] }
    command create_clock {-name= -period=} 1
    command synth_design {-top= -part= -mode=default|out_of_context} 0 { after_calling read_verilog create_clock }
    command opt_design {-directive=} 0 { after_calling synth_design }
    command place_design {-directive=} 0 { after_calling opt_design }
    command phys_opt_design {-directive=} 0 { after_calling place_design }
    command route_design {-directive=} 0 { after_calling place_design; set ::called(routing) 1 }
    command write_checkpoint {-force} 1 { close [open [lindex $rest 0] w] }
    foreach name {report_utilization report_timing_summary} {
        command $name {-file=} 0 { after_calling routing; close [open [dict get $given -file] w] }
    }

    command create_project {-force -part=} 2 { set ::runs [lindex $rest 1]/[lindex $rest 0].runs }
    command update_ip_catalog {-rebuild} 0
    command create_bd_design {} 1 { after_calling create_project; set ::design [lindex $rest 0] }
    command create_bd_cell {-type=ip -vlnv=} 1 { after_calling create_bd_design; lappend ::cells {*}$rest }
    command apply_bd_automation {-rule=xilinx.com:bd_rule:axi4|xilinx.com:bd_rule:zynq_ultra_ps_e -config=} 1 {
        set known {apply_board_preset Clk_master Clk_slave Clk_xbar Master Slave ddr_seg intc_ip master_apm}
        foreach key [dict keys [dict get $given -config]] {
            if {$key ni $known} { error "apply_bd_automation: unknown key $key" }
        }
    }
    command connect_bd_net {} 2
    command assign_bd_address {} 0
    command validate_bd_design {} 0 { after_calling assign_bd_address }
    command save_bd_design {} 0
    command make_wrapper {-top -import -files=} 0 {
        if {[dict get $given -files] ne "$::design.bd"} { error "make_wrapper: no such design" }
        close [open ${::design}_wrapper.v w]
        file normalize ${::design}_wrapper.v
    }
    command add_files {-norecurse} 1 { must_exist [lindex $rest 0] }
    command launch_runs {-to_step=write_bitstream -jobs=} 1 {
        after_calling validate_bd_design add_files
        file mkdir $::runs/impl_1
        close [open $::runs/impl_1/${::design}_wrapper.bit w]
    }
    command wait_on_run {} 1 { after_calling launch_runs }
    command open_run {} 1 { after_calling wait_on_run; set ::called(routing) 1 }
    command write_hw_platform {-fixed -include_bit -force -file=} 0 {
        after_calling open_run
        close [open [dict get $given -file] w]
    }
}

if {[catch {source -encoding utf-8 $script} message]} {
    puts "ERROR: $message"
    exit 1
}
if {$tool eq "vitis_hls"} {
    puts "ERROR: without `exit`, vitis_hls waits at its prompt"
    exit 1
}
