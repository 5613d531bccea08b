package AI::Moxie::CachedOp;

use v5.26;
use warnings;
use experimental 'signatures';

# A symbol that is called like an operator. AI::Moxie::NDArray documents it.

use AI::Moxie::Native qw(MXCreateCachedOp MXInvokeCachedOp);
use AI::Moxie::Util   qw(arguments as_code as_list);
use overload '&{}' => \&as_code, fallback => 1;

sub new ($class, @given) {
    return bless {handle => MXCreateCachedOp(arguments('sym flags=', @given)->{sym})}, $class;
}

sub call ($self, @given) {
    my @inputs;
    push @inputs, as_list(shift @given) while ref $given[0] && ref $given[0] ne 'HASH';
    my $out     = arguments('* out= name=', @given)->{out};
    my @outputs = MXInvokeCachedOp($self, \@inputs, $out && [as_list($out)]);
    return $out // (@outputs == 1 ? $outputs[0] : \@outputs);
}

1;
