package AI::Moxie::Initializer;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::NS;
use AI::Moxie::Native qw(/^MoxieInitializer/);
use AI::Moxie::Util   qw(as_code fail overrides);
use JSON::PP          ();
use Mouse;
use experimental 'signatures';
use overload
    '&{}'    => \&as_code,
    '""'     => sub ($self, @) { return $self->dumps },
    bool     => sub (@) { 1 },
    fallback => 1;

extends 'AI::Moxie::Kind';

my @SUFFIXES = qw(weight bias gamma beta);
my $JSON     = JSON::PP->new->canonical->convert_blessed;

sub _family ($) { return 'initializer' }

__PACKAGE__->_define(
    __PACKAGE__,
    Uniform    => ['uniform',    'scale=0.07'],
    Normal     => ['normal',     'sigma=0.01'],
    Xavier     => ['xavier',     'rnd_type=uniform factor_type=avg magnitude=3'],
    MSRAPrelu  => ['msraprelu',  'factor_type=avg slope=0.25'],
    Orthogonal => ['orthogonal', 'scale=1.414 rand_type=uniform'],
    Zero       => ['zeros',      q{}],
    One        => ['ones',       q{}],
    Constant   => ['constant',   'value'],
    Bilinear   => ['bilinear',   q{}],
    LSTMBias   => ['lstmbias',   'forget_bias=1'],
    FusedRNN   => ['fusedrnn',   'init= num_hidden num_layers mode bidirectional=0 forget_bias=1'],
    Mixed      => [undef,        'patterns initializers'],
    Load       => [undef,        '* param default_init= verbose='],
);

sub InitDesc ($, @given) { return AI::Moxie::InitDesc->new(@given) }

# Also takes code, and what dumps gives.
sub create ($class, $source, @given) {
    return bless {code => $source}, __PACKAGE__ if ref $source eq 'CODE';
    return $class->SUPER::create(!ref $source
            && ($source // q{}) =~ /^\[/ ? @{$JSON->decode($source)} : ($source, @given));
}

sub dumps ($self) {
    my %options =
        map { $_ => ref $self->{options}{$_} ? "$self->{options}{$_}" : $self->{options}{$_} }
        keys %{$self->options // {}};
    $_ += 0 for grep { Scalar::Util::looks_like_number($_) } values %options;
    my $name = $self->_kind ? $self->_kind =~ s/^(zero|one)s$/$1/r : lc ref($self) =~ s/.*:://r;
    return $JSON->encode([$name, \%options]);
}

sub _builtin ($self) {
    return MoxieInitializerCreate($self->_kind // 'zeros', $self->_kind ? $self->options : {});
}

sub AI::Moxie::Mixed::_builtin ($self) {
    my @choices = map { __PACKAGE__->create($_)->handle } @{$self->initializers};
    fail('Mixed: expected an initializer for each pattern') if @choices != @{$self->patterns};
    return MoxieInitializerCreateMixed(
        [map { ref ? (re::regexp_pattern($_))[0] : $_ } @{$self->patterns}], \@choices);
}

sub AI::Moxie::Load::_builtin ($self) {
    my $arrays = ref $self->param ? $self->param : AI::Moxie::NDArray->load($self->param);
    return MoxieInitializerCreateLoad(
        [keys %{$arrays}],
        [values %{$arrays}],
        $self->default_init && __PACKAGE__->create($self->default_init)->handle
    );
}

# A new object of the library. Keeping it would make a cycle through the callback.
sub handle ($self) {
    return $self->_builtin
        if !$self->{code}
        && !overrides($self, __PACKAGE__, 'call', map { "_init_$_" } @SUFFIXES, 'default');
    return MoxieInitializerCreateCustom(sub ($name, $array) { $self->call($name, $array); return });
}

sub call ($self, $name, $array) {
    return $self->{code}->($name, $array) if $self->{code};
    my $annotation = ref $name && $name->attrs->{__init__};
    return __PACKAGE__->create($annotation)->_init_weight($name, $array) if $annotation;
    my ($suffix) = $name =~ /(weight|bias|gamma|beta|(?:moving|running)_\w+)$/;
    my $method = '_init_' . ($suffix // 'default');
    return $self->$method($name, $array) if overrides($self, __PACKAGE__, $method);
    return MoxieInitializerApply($self->_builtin, "$name", $array);
}

sub _init_weight ($self, $, $array) {
    return MoxieInitializerApply($self->_builtin, 'weight', $array);
}

package AI::Moxie::InitDesc {
    use overload '""' => sub ($self, @) { return $self->name }, fallback => 1;

    sub new ($class, @given) {
        return bless AI::Moxie::Util::arguments('name * attrs= global_init=', @given), $class;
    }
    sub name  ($self) { return $self->{name} }
    sub attrs ($self) { return $self->{attrs} // {} }
}

1;

__END__

=head1 NAME

AI::Moxie::Initializer - first values for parameters

=head1 SYNOPSIS

    $module->init_params(initializer => mx->init->Xavier(magnitude => 2));
    mx->init->Normal(0.1)->('fc_weight', $array);

=head1 DESCRIPTION

The end of a name decides: a C<weight> comes from the initializer; C<bias>, C<beta> and C<moving_mean>
are 0; C<gamma> and C<moving_var> are 1. A variable's own C<init> comes first.

Each of these is a method of C<< mx->init >>, and a class such as C<AI::Moxie::Xavier>:

    Uniform(scale => 0.07)         Normal(sigma => 0.01)
    Xavier(rnd_type => 'uniform', factor_type => 'avg', magnitude => 3)
    MSRAPrelu(factor_type => 'avg', slope => 0.25)
    Orthogonal(scale => 1.414, rand_type => 'uniform')
    Zero    One    Constant($value)    Bilinear    LSTMBias(forget_bias => 1)
    FusedRNN(init =>, num_hidden =>, num_layers =>, mode =>, bidirectional => 0, forget_bias => 1)
    Mixed(patterns => [...], initializers => [...])
    Load(param => $path_or_hash, default_init =>)

=head1 METHODS

=over

=item create($name, %options), dumps, InitDesc(name =>, attrs =>)

=item call($name, $array)

Fills the array. So does calling the object as code.

=back

=head1 YOUR OWN

Pass code that takes a name and an array; or extend this class, and define C<call> or any of
C<_init_weight>, C<_init_bias>, C<_init_gamma>, C<_init_beta> and C<_init_default>, which take the
same. C<< __PACKAGE__->register >> makes the class known to C<create>.

=cut
