package AI::Moxie::Random;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Context;
use AI::Moxie::NS;
use AI::Moxie::Native qw(MXRandomSeed MXRandomSeedContext);
use AI::Moxie::Util   qw(arguments install);

my %PARAMETERS = (
    uniform                       => 'low=0 high=1',
    normal                        => 'loc=0 scale=1',
    exponential                   => 'scale=1',
    gamma                         => 'alpha=1 beta=1',
    poisson                       => 'lam=1',
    negative_binomial             => 'k=1 p=1',
    generalized_negative_binomial => 'mu=1 alpha=1',
    randint                       => 'low high',
);

sub seed ($, @given) {
    my ($seed, $context) = @{arguments('seed_state ctx=all', @given)}{qw(seed_state ctx)};
    return $context eq 'all'
        ? MXRandomSeed($seed)
        : MXRandomSeedContext($seed, AI::Moxie::Context->_ids($context));
}

sub _draw ($class, $distribution, @given) {
    my $options =
        arguments("$PARAMETERS{$distribution} shape= * dtype= ctx= out= name= lam=", @given);
    $options->{lam} //= 1 / delete $options->{scale} if $distribution eq 'exponential';
    delete $options->{scale}                         if $distribution eq 'exponential';
    if (!grep { AI::Moxie::Operators::_is_tensor($options->{$_}) && $_ ne 'out' } keys %{$options})
    {
        $options->{shape} //= $options->{out} ? $options->{out}->shape : [1];
        $options->{dtype} //= $options->{out} && $options->{out}->dtype;
        return $class->_operate("_random_$distribution", $options);
    }
    @{$options}{qw(mu sigma)} = delete @{$options}{qw(loc scale)} if $distribution eq 'normal';
    delete $options->{ctx};
    return $class->_operate("_sample_$distribution", $options);
}

sub _define ($package, $class) {
    for my $distribution (keys %PARAMETERS) {
        install($package,
            $distribution => sub ($, @given) { return _draw($class, $distribution, @given) });
    }
    return install(
        $package,
        multinomial => sub ($, @given) { return $class->_sample_multinomial(@given) },
        shuffle     => sub ($, @given) { return $class->_shuffle(@given) },
        randn       => sub ($, @given) {
            my @shape;
            push @shape, AI::Moxie::Util::as_list(shift @given)
                while @given && ref $given[0] ne 'HASH' && !AI::Moxie::Util::is_name($given[0]);
            return _draw(
                $class, 'normal',
                @shape ? (shape => \@shape) : (),
                map { ref eq 'HASH' ? %{$_} : $_ } @given
            );
        },
    );
}

_define(__PACKAGE__,    'AI::Moxie::NDArray');
_define("${_}::Random", $_) for qw(AI::Moxie::NDArray AI::Moxie::Symbol);

1;

__END__

=head1 NAME

AI::Moxie::Random - random arrays

=head1 SYNOPSIS

    mx->random->seed(42);
    my $noise = mx->nd->random->normal(0, 0.1, shape => [2, 3]);

=head1 METHODS

All but C<seed> are also methods of C<< mx->nd->random >> and C<< mx->sym->random >>.

=over

=item seed($seed, ctx => 'all')

Seeds everything that the library draws, including initial weights and the order of batches.

=item uniform($low = 0, $high = 1), normal($loc = 0, $scale = 1), randint($low, $high)

=item exponential($scale = 1), gamma($alpha = 1, $beta = 1), poisson($lam = 1)

=item negative_binomial($k = 1, $p = 1), generalized_negative_binomial($mu = 1, $alpha = 1)

These go on with C<$shape>, and take C<dtype>, C<ctx> and C<out>. If the parameters are arrays, there
is a draw of that shape for each of their elements.

=item randn(@shape), multinomial($probabilities, shape =>, get_prob => 0), shuffle($array)

=back

=cut
