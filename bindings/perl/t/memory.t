use v5.26;
use warnings;
use lib 't/lib';

use AI::Moxie qw(mx);
use Checks;
use Config;
use POSIX ();

my $calls = $ENV{MOXIE_TEST_CALLS} // 60_000;

sub resident_bytes {
    open my $file, '<', '/proc/self/statm' or BAIL_OUT($!);
    my (undef, $pages) = split q{ }, <$file>;
    close $file;
    return $pages * POSIX::sysconf(POSIX::_SC_PAGESIZE);
}

my $x     = mx->nd->ones([4, 4]);
my $store = mx->kv->create;
$store->init(1, $x);
$store->set_updater(sub { $_[2] += $_[1] });

my %jobs = (
    operators => sub { ($x * 2)->sum(axis => [0]) },
    pdl       => sub { mx->nd->array($x->aspdl) },
    slices    => sub { $x->slice(1, 'X') .= 2 },
    symbols   => sub { mx->sym->var('x')->relu(name => 'y')->infer_shape(x => [2]) },
    errors    => sub {
        error_of(sub { $x->reshape([3, 'x']) }) . error_of(sub { $x->dot($x, axis => [1]) });
    },
    callbacks => sub { $store->push(1, $x) },
);

for my $name (sort keys %jobs) {
    $jobs{$name}->() for 1 .. 1000;
    my @before = (live_handles, mx->runtime->live_bytes, resident_bytes);
    $jobs{$name}->() for 0 .. $calls / keys %jobs;
    is(live_handles,            $before[0], "$name: handles");
    is(mx->runtime->live_bytes, $before[1], "$name: the library's bytes");
    cmp_ok(resident_bytes() - $before[2], '<', 200_000, "$name: the process's bytes");
}

SKIP: {
    skip('this perl has no threads', 2) if !$Config{useithreads};
    require threads;
    local $SIG{__WARN__} = sub { fail(@_) if $_[0] !~ /PDL/ };
    like(
        threads->create(sub {
            error_of(sub { $x->shape });
        })->join,
        qr/null/,
        'a thread gets no handle'
    );
    is($x->size, 16, 'and frees none');
}

done_testing;
