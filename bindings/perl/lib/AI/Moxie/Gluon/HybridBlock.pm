package AI::Moxie::Gluon::HybridBlock;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Gluon::Block;
use AI::Moxie::Native qw(MoxieLayerExport MoxieLayerForward);
use AI::Moxie::Util   qw(arguments fail instance_of);
use Mouse;
use experimental 'signatures';

extends 'AI::Moxie::Gluon::Block';

my $TENSOR = 'AI::Moxie::Operators';

# Inputs and outputs may be nested lists, and hold other things than arrays or symbols.
sub _leaves ($value) {
    return ref $value eq 'ARRAY' ? map { _leaves($_) } @{$value} : $value;
}

sub _tensors ($value) {
    return grep { instance_of($_, $TENSOR) } _leaves($value);
}

sub _replaced ($value, $replace) {
    return [map { _replaced($_, $replace) } @{$value}] if ref $value eq 'ARRAY';
    return instance_of($value, $TENSOR) ? $replace->($value) : $value;
}

sub _outline ($value) {
    return '[' . join(q{,}, map { _outline($_) } @{$value}) . ']' if ref $value eq 'ARRAY';
    return instance_of($value, $TENSOR) ? 'tensor' : defined $value ? "'$value'" : 'undef';
}

sub hybrid_forward ($self, @) { return fail(ref($self) . ' does not define hybrid_forward') }

sub hybridize ($self, @given) {
    $self->{_is_active} = arguments('active=1 * static_alloc= static_shape= ...', @given)->{active};
    delete $self->{_traces};
    return $self->SUPER::hybridize(@given);
}

# The forward pass on symbols, and a compiled layer of the library that runs it.
sub _trace ($self, $inputs) {
    local $AI::Moxie::Gluon::Block::IS_TRACING = $self->{_is_traced} = 1;
    my $count = 0;
    my $variables =
        _replaced($inputs, sub ($) { return AI::Moxie::Symbol->Variable('data' . $count++) });
    my $outputs = _replaced(
        [$self->_on_symbols(@{$variables})],
        sub ($symbol) {
            fail(
                      ref($self)
                    . ': expected hybrid_forward to make symbols of symbols, found '
                    . $symbol)
                if !$symbol->isa('AI::Moxie::Symbol');
            return @{$symbol} == 1 ? $symbol : [@{$symbol}];
        }
    );
    my $symbol  = AI::Moxie::Symbol->Group(_tensors($outputs));
    my %is_used = map  { $_ => 1 } @{$symbol->list_inputs};
    my @used    = grep { $is_used{"data$_"} } 0 .. $count - 1;
    my $layer   = $self->collect_params->_layer_of($symbol, [map { "data$_" } @used]);
    return {
        layer    => $layer,
        symbol   => $symbol,
        used     => \@used,
        inputs   => $variables,
        outputs  => $outputs,
        revision => $AI::Moxie::Gluon::Block::REVISION
    };
}

sub _on_symbols ($self, @inputs) {
    my @parameters = map { ($_->[0], $_->[1]->var) } $self->_passed;
    return $self->name_scope(
        sub { $self->hybrid_forward('AI::Moxie::Symbol', @inputs, @parameters) });
}

sub _passed ($self) { return $self->_registered }

sub forward ($self, @inputs) {
    my @tensors = _tensors(\@inputs);
    fail(ref($self) . ': expected an NDArray or a Symbol among the inputs') if !@tensors;
    return $self->_on_symbols(@inputs) if $tensors[0]->isa('AI::Moxie::Symbol');
    if (!$self->{_is_active}) {
        $self->infer_shape(@inputs) if grep { $_->[1]->_lacks_shape } $self->_passed;
        return $self->hybrid_forward('AI::Moxie::NDArray', @inputs,
            map { ($_->[0], $_->[1]->data) } $self->_passed);
    }
    my $trace = \$self->{_traces}{_outline(\@inputs)};
    ${$trace} = $self->_trace(\@inputs)
        if !${$trace} || ${$trace}->{revision} != $AI::Moxie::Gluon::Block::REVISION;
    $self->{_last_inputs} = ${$trace}->{inputs};
    my $results = MoxieLayerForward(${$trace}->{layer}, [@tensors[@{${$trace}->{used}}]]);
    return AI::Moxie::Util::outputs(
        @{_replaced(${$trace}->{outputs}, sub ($) { return shift @{$results} })});
}

sub infer_shape ($self, @inputs) {
    my ($symbol, $used) = @{$self->_trace(\@inputs)}{qw(symbol used)};
    my @tensors = _tensors(\@inputs);
    my ($arguments, undef, $states) =
        $symbol->infer_shape_partial({map { ("data$_" => $tensors[$_]->shape) } @{$used}});
    my %shapes;
    @shapes{@{$symbol->list_arguments}, @{$symbol->list_auxiliary_states}} =
        (@{$arguments}, @{$states});
    $_->shape($shapes{$_->name})
        for grep { @{$shapes{$_->name} // []} } $self->collect_params->values;
    return;
}

sub export ($self, $prefix, @given) {
    my $trace = $self->_trace($self->{_last_inputs} // [AI::Moxie::Symbol->Variable('data')]);
    return MoxieLayerExport($trace->{layer}, scalar @{$trace->{used}},
        $prefix, arguments('epoch=0', @given)->{epoch});
}

no Mouse;

1;

__END__

=head1 NAME

AI::Moxie::Gluon::HybridBlock - a block that can be compiled and exported

=head1 SYNOPSIS

    package Scale {
        use AI::Moxie::Gluon::Mouse;
        use AI::Moxie::Function::Parameters;
        extends 'AI::Moxie::Gluon::HybridBlock';

        method BUILD(@) { $self->gain($self->params->get('gain', shape => [1], init => 'ones')) }
        method hybrid_forward($F, $x, :$gain) { return $F->broadcast_mul($x, $gain) }
    }

=head1 DESCRIPTION

A L<AI::Moxie::Gluon::Block> whose C<hybrid_forward> runs on arrays or on symbols. It gets C<< mx->nd >>
or C<< mx->sym >>, the inputs, and then its own parameters as pairs.

=head1 METHODS

=over

=item hybridize($active = 1)

From now on C<hybrid_forward> runs once, on symbols, and calls go to the compiled result. So it cannot
look at values or shapes. It runs again when a child is added or replaced, or an argument that is not
an array changes.

=item infer_shape(@inputs)

Settles the parameters' shapes without running.

=item export($prefix, epoch => 0)

Writes F<PREFIX-symbol.json> and F<PREFIX-0000.params>, for the inputs of the last compiled call, or
else for one. One input is named C<data>, and several C<data0>, C<data1> and so on.

=back

=cut
