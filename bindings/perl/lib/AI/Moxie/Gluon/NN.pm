package AI::Moxie::Gluon::NN;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Gluon::SymbolBlock;
use AI::Moxie::NS;
use AI::Moxie::Util qw(install);
use List::Util      qw(pairmap);

my $HYBRID = 'AI::Moxie::Gluon::HybridBlock';
my $FILLED = 'weight_initializer= bias_initializer=';
my $SCALED = 'center= scale= beta_initializer= gamma_initializer=';
my $WINDOW = 'channels kernel_size strides= padding=';
my $KERNEL = "dilation= groups= layout= activation= use_bias= $FILLED in_channels= dtype=";

sub _define ($bases, @rows) {
    return AI::Moxie::Gluon::Object::_define(__PACKAGE__, $bases,
        pairmap { ($a, "$b prefix= params=") } @rows);
}

my @CONVOLUTIONS =
    map { (
    "Conv${_}D"          => "$WINDOW $KERNEL",
    "Conv${_}DTranspose" => "$WINDOW output_padding= $KERNEL"
    ) } 1 .. 3;
my @POOLS = map { (
    "MaxPool${_}D" => 'pool_size= strides= padding= layout= ceil_mode=',
    "AvgPool${_}D" => 'pool_size= strides= padding= '
        . ($_ == 1 ? 'layout= ceil_mode=' : 'ceil_mode= layout=')
        . ' count_include_pad=',
    "GlobalMaxPool${_}D" => 'layout=',
    "GlobalAvgPool${_}D" => 'layout=',
) } 1 .. 3;
$POOLS[-7] = 'pool_size= strides= padding= ceil_mode= layout=';    # MaxPool3D's order is its own

_define(
    ['AI::Moxie::Gluon::Builtin', $HYBRID], @CONVOLUTIONS, @POOLS,
    Dense     => "units activation= use_bias= flatten= dtype= $FILLED in_units=",
    Embedding => 'input_dim output_dim dtype= weight_initializer= sparse_grad=',
    BatchNorm =>
'axis= momentum= epsilon= center= scale= use_global_stats= beta_initializer= gamma_initializer= '
        . 'running_mean_initializer= running_variance_initializer= in_channels=',
    InstanceNorm    => "axis= epsilon= $SCALED in_channels=",
    LayerNorm       => "axis= epsilon= $SCALED in_channels=",
    GroupNorm       => "num_groups= epsilon= $SCALED",
    Dropout         => 'rate axes=',
    ReflectionPad2D => 'padding=',
    Activation      => 'activation',
    LeakyReLU       => 'alpha',
    PReLU           => 'alpha_initializer= in_channels=',
    ELU             => 'alpha=',
    Swish           => 'beta=',
    map { $_ => q{} } qw(Flatten GELU Identity SELU),
);
pairmap {
    install(__PACKAGE__ . "::$a", _alias => sub ($) { return 'conv' })
}
@CONVOLUTIONS;
pairmap {
    install(__PACKAGE__ . "::$a", _alias => sub ($) { return 'pool' })
}
@POOLS;
sub AI::Moxie::Gluon::NN::Activation::_alias ($self) { return $self->{_options}{activation} }

package AI::Moxie::Gluon::NN::Chain {

    sub add ($self, @blocks) {
        $self->register_child($_) for @blocks;
        return $self;
    }

    sub len ($self) { return scalar $self->_blocks }

    sub at ($self, $index) {
        return ($self->_blocks)[$index]
            // AI::Moxie::Util::fail('expected an index below ' . $self->len . ", found $index");
    }

    sub slice ($self, $range) {
        return $self->at($range) if !ref $range;
        return
            ref($self)->new(prefix => $self->prefix)
            ->add(map { $self->at($_) } $range->[0] .. $range->[-1]);
    }

    sub _run ($self, $, @values) {
        @values = $_->call(@values) for $self->_blocks;
        return AI::Moxie::Util::outputs(@values);
    }
}

package AI::Moxie::Gluon::NN::Branches {
    use parent -norequire, 'AI::Moxie::Gluon::NN::Chain';

    sub _run ($self, $F, @inputs) {
        return $F->concat((map { $_->call(@inputs) } $self->_blocks), dim => $self->axis);
    }
}

package AI::Moxie::Gluon::NN::Function {

    sub _run ($self, $F, @inputs) {
        my $function = $self->function;
        return ref $function
            ? $function->($self->isa($HYBRID) ? $F : (), @inputs)
            : $F->$function(@inputs);
    }
}

for my $row (
    [Sequential => Chain    => q{}],
    [Concurrent => Branches => 'axis=-1'],
    [Lambda     => Function => 'function']
    )
{
    my ($name, $behavior, $signature) = @{$row};
    _define([__PACKAGE__ . "::$behavior", 'AI::Moxie::Gluon::Block'], $name         => $signature);
    _define([__PACKAGE__ . "::$behavior", $HYBRID],                   "Hybrid$name" => $signature);
    install(__PACKAGE__ . "::$name",
        forward => sub ($self, @inputs) { return $self->_run(ref $inputs[0], @inputs) });
    install(__PACKAGE__ . "::Hybrid$name",
        hybrid_forward => sub ($self, @given) { return $self->_run(@given) });
}

AI::Moxie::Gluon::Object::_export(__PACKAGE__, $_, "AI::Moxie::Gluon::$_")
    for qw(Block HybridBlock SymbolBlock);

1;

__END__

=head1 NAME

AI::Moxie::Gluon::NN - layers

=head1 SYNOPSIS

    use AI::Moxie::Gluon::NN qw(nn);

    my $net = nn->HybridSequential;
    $net->add(nn->Conv2D(20, 5, activation => 'relu'), nn->MaxPool2D(2), nn->Dense(10));

=head1 LAYERS

Each is a method of C<nn>, and a class such as C<AI::Moxie::Gluon::NN::Dense>. Arguments go by position
or by name, and all take C<prefix> and C<params>. F<docs/layers.md> has the defaults. A layer's
parameters are its attributes, as in C<< $dense->weight >>; to share one, set it.

    Dense(units, activation, use_bias, flatten, dtype, weight_initializer, bias_initializer, in_units)
    Conv1D, Conv2D, Conv3D(channels, kernel_size, strides, padding, dilation, groups, layout,
        activation, use_bias, weight_initializer, bias_initializer, in_channels)
    Conv1DTranspose and so on: the same, with output_padding after padding
    MaxPool1D, AvgPool1D and so on(pool_size, strides, padding, ceil_mode =>, layout =>)
    GlobalMaxPool1D, GlobalAvgPool1D and so on(layout)
    BatchNorm(axis, momentum, epsilon, center, scale, use_global_stats, ..., in_channels =>)
    InstanceNorm, LayerNorm(axis, epsilon, center, scale, ..., in_channels =>)
    GroupNorm(num_groups, epsilon, center, scale)
    Embedding(input_dim, output_dim, dtype, weight_initializer)
    Dropout(rate, axes)    ReflectionPad2D(padding)    Flatten    Identity
    Activation(activation)    LeakyReLU(alpha)    ELU(alpha)    Swish(beta)    PReLU    SELU    GELU

=head1 CONTAINERS

Each also has a form that can be compiled, such as C<HybridSequential>.

=over

=item Sequential

Runs its children in order. It has C<add(@blocks)>, C<len>, C<at($index)> and
C<slice([$first, $last])>.

=item Concurrent(axis => -1)

The same, but runs each child on the input, and joins their outputs.

=item Lambda($function)

Runs code, or the operator of that name. A C<HybridLambda>'s code gets C<$F> first.

=back

=cut
