package AI::Moxie::Profiler;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Native qw(/^MX.*Profile/);
use AI::Moxie::Util   qw(choose);

sub profiler_set_config ($, $options) { return MXSetProfilerConfig($options) }
sub dump_profile ($)                  { return MXDumpProfile(1) }

sub profiler_set_state ($, $state = 'stop') {
    return MXSetProfilerState(choose('state', $state, {stop => 0, run => 1}));
}

sub profile ($class, $trace_path, $code) {
    $class->profiler_set_config({filename => $trace_path});
    MXAggregateProfileStatsPrint(1);
    $class->profiler_set_state('run');
    my $has_run = eval { $code->(); 1 };
    my $error   = $@;
    $class->dump_profile;
    die $error if !$has_run;    ## no critic (RequireCarping)
    return MXAggregateProfileStatsPrint(1);
}

1;

__END__

=head1 NAME

AI::Moxie::Profiler - where time and memory go

=head1 METHODS OF mx->profiler

=over

=item profile($trace_path, $code)

Runs the code, writes a trace that Perfetto opens, and gives tables of each operator's and kernel's
time and memory.

=item profiler_set_config({filename => $path}), profiler_set_state('run' or 'stop'), dump_profile

AI::MXNet's way to do so. Stopping writes the trace, and so does the last.

=back

=cut
