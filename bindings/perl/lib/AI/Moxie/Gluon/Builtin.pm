package AI::Moxie::Gluon::Builtin;

use v5.26;
use warnings;
use experimental 'signatures';

# What makes a HybridBlock one of the library's layers. It comes first among the bases. Private.

use AI::Moxie::Gluon::HybridBlock;
use AI::Moxie::Native qw(/^MoxieLayer/);
use AI::Moxie::Util   qw(fail instance_of);

sub _create_layer ($self, $options) {
    fail('sparse_grad: sparse parameters are not implemented') if $options->{sparse_grad};
    my @names = grep { !/^(?:prefix|params|sparse_grad|\w+_initializer)$/ } $self->_option_names;
    return MoxieLayerCreate($self->_kind, {%{$options}{@names}});
}

# The layer's parameters get Gluon's names, unless shared ones take their place.
sub BUILD ($self, $options) {
    $self->{_layer} = $self->_create_layer($options);
    for my $pair (@{MoxieLayerGetParameters($self->{_layer})}) {
        my ($name, $handle) = @{$pair};
        my $option    = $name =~ s/^[lr][0-9]+_//r =~ s/_var$/_variance/r . '_initializer';
        my $parameter = $self->params->_fetch(
            $name,
            sub ($full_name) {
                return AI::Moxie::Gluon::Parameter->_adopt($full_name, $handle)
                    ->_configure({init => $options->{$option}});
            }
        );
        $self->_assigned($name, $self->{$name} = $parameter);
    }
    return;
}

sub _assigned ($self, $name, $value) {
    if (instance_of($value, 'AI::Moxie::Gluon::Parameter')) {
        MoxieLayerSetParameter($self->{_layer}, $name, $value);
        $self->params->_remove($self->{$name}->name);
        $self->params->_add($value);
    }
    return $self->AI::Moxie::Gluon::Block::_assigned($name, $value);
}

sub _layer ($self) { return $self->{_layer} }
sub _passed ($)    { return }

sub _node_name ($self) {
    return $self->prefix . join '_', $self->{weight} ? $self->{_options}{activation} // () : (),
        'fwd';
}

sub hybrid_forward ($self, $F, @inputs) {
    return AI::Moxie::Util::outputs(@{MoxieLayerForward($self->{_layer}, \@inputs)})
        if $F ne 'AI::Moxie::Symbol';
    my @variables = map { $_->[1]->var } $self->_registered;
    return AI::Moxie::Util::outputs(
        @{MoxieLayerCompose($self->{_layer}, $self->_node_name, \@inputs, \@variables)});
}

sub cast ($self, $dtype) {
    MoxieLayerCast($self->{_layer}, $dtype);
    delete $_->{variable} for $self->params->values;
    $AI::Moxie::Gluon::Block::REVISION++;
    return;
}

1;
