package AI::Moxie::Gluon::ParameterDict;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Gluon::Parameter;
use AI::Moxie::Native qw(/^MoxieLayer/);
use AI::Moxie::Util   qw(arguments as_list fail install);
use overload
    '""' => sub ($self, @) {
    return join "\n", ($self->prefix =~ s/(?<=.)\z/ /r) . '(', (map { "  $_" } $self->values), ')';
    },
    '@{}'    => sub ($self, @) { return [$self->values] },
    fallback => 1;

sub new ($class, @given) {
    return bless {prefix => q{}, %{arguments('prefix= shared=', @given)}, names => [], named => {}},
        $class;
}

sub prefix ($self) { return $self->{prefix} }
sub keys   ($self) { return @{$self->{names}} }
sub values ($self) { return @{$self->{named}}{$self->keys} }

sub items ($self) {
    return map { [$_->name, $_] } $self->values;
}

sub _add ($self, $parameter) {
    my $name  = $parameter->name;
    my $known = $self->{named}{$name} //= do { push @{$self->{names}}, $name; $parameter };
    return $known == $parameter ? $known : fail("expected one parameter named $name, found two");
}

sub _remove ($self, $name) {
    $self->{names} = [grep { $_ ne $name } $self->keys];
    return delete $self->{named}{$name};
}

# Its own parameter of this short name, or a shared one, or else what `make` makes of the full name.
sub _fetch ($self, $short_name, $make) {
    my $name = $self->prefix . $short_name;
    return $self->_add($self->{named}{$name} // ($self->{shared} && $self->{shared}{named}{$name})
            // $make->($name));
}

sub get ($self, $name, @given) {
    my $is_new;
    my $parameter = $self->_fetch($name,
        sub ($full) { return $is_new = AI::Moxie::Gluon::Parameter->new($full, @given) });
    return $is_new ? $parameter : $parameter->_configure(arguments('...', @given));
}

sub get_constant ($self, $name, @given) {
    return $self->_fetch($name,
        sub ($full) { return AI::Moxie::Gluon::Constant->new($full, @given) });
}

sub update ($self, $other, $select = undef) {
    $self->_add($_) for grep { !defined $select || $_->name =~ /^(?:$select)/ } $other->values;
    return;
}

sub initialize ($self, @given) {
    my ($init, $context, $again) =
        @{arguments('init= ctx= verbose= force_reinit=', @given)}{qw(init ctx force_reinit)};
    $_->initialize(default_init => $init, ctx => $context, force_reinit => $again)
        for $self->values;
    return;
}

sub setattr ($self, $attribute, $value) {
    AI::Moxie::Gluon::Parameter->can($attribute)
        or fail("setattr: parameters have no attribute $attribute");
    $_->$attribute($value) for $self->values;
    return;
}

for my $method (qw(zero_grad reset_ctx)) {
    install(__PACKAGE__,
        $method => sub ($self, @given) { $_->$method(@given) for $self->values; return });
}

sub _without ($self, $prefix) {
    return map {
        index($_->name, $prefix) == 0
            or fail("expected names that start with '$prefix', found " . $_->name);
        (substr($_->name, length $prefix), $_);
    } $self->values;
}

sub save ($self, $path, @given) {
    my %named = $self->_without(arguments('strip_prefix=', @given)->{strip_prefix} // q{});
    return AI::Moxie::NDArray->save($path, {map { $_ => $named{$_}->data } CORE::keys %named});
}

sub load ($self, $path, @given) {
    my $options = arguments('ctx= allow_missing= ignore_extra= restore_prefix=', @given);
    my %named   = $self->_without($options->{restore_prefix} // q{});
    my @names   = sort { $a cmp $b } CORE::keys %named;
    my $layer   = MoxieLayerCreateFromSymbol(
        AI::Moxie::Symbol->Group(map { AI::Moxie::Symbol->Variable($_) } @names), []);
    MoxieLayerSetParameter($layer, $_, $named{$_}) for @names;
    return $self->_load_into($layer, $path, $options);
}

# Loaded values go where a parameter was initialized, and otherwise to the first CPU.
sub _load_into ($self, $layer, $path, $options) {
    $self->initialize(ctx => $options->{ctx}) if grep { $_ ne 'cpu(0)' } as_list($options->{ctx});
    return MoxieLayerLoadParameters($layer, $path,
        !!$options->{allow_missing} + 2 * !!$options->{ignore_extra});
}

# A compiled layer of the library that runs the symbol with these parameters.
sub _layer_of ($self, $symbol, $input_names) {
    my $layer = MoxieLayerCreateFromSymbol($symbol, $input_names);
    for my $name (map { $_->[0] } @{MoxieLayerGetParameters($layer)}) {
        MoxieLayerSetParameter($layer, $name,
            $self->{named}{$name}
                // fail("expected only the parameters of the block and its children, found $name"));
    }
    return $layer;
}

1;

__END__

=head1 NAME

AI::Moxie::Gluon::ParameterDict - parameters by name, in order

=head1 SYNOPSIS

    my $scale = $block->params->get('scale', shape => [4], init => 'ones');
    $net->collect_params('.*bias')->setattr(wd_mult => 0);

=head1 METHODS

=over

=item new($prefix = '', $shared)

=item get($name, %options), get_constant($name, $value)

The parameter whose name is the prefix and C<$name>: its own, one of the shared dictionary, or else a
new L<AI::Moxie::Gluon::Parameter>.

=item prefix, keys, values, items

The last three give lists.

=item update($other, $pattern)

Adds the other's parameters, or those whose names start with a match.

=item initialize(init => 'uniform', ctx =>, force_reinit => 0)

C<init> serves the parameters that have no initializer of their own.

=item setattr($attribute, $value), zero_grad, reset_ctx($context)

Act on every parameter.

=item save($path, strip_prefix => '')

=item load($path, ctx =>, allow_missing => 0, ignore_extra => 0, restore_prefix => '')

Also reads the parameters of a checkpoint or an export. Nothing changes unless every array fits.

=back

=cut
