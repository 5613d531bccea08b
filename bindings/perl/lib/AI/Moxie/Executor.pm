package AI::Moxie::Executor;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Context;
use AI::Moxie::NDArray;
use AI::Moxie::Native qw(/^MXExecutor/);
use AI::Moxie::Util   qw(arguments as_list fail install);

# One value for each name, from a hash or a list.
sub _in_order ($what, $names, $given, $is_required) {
    my @values =
          ref $given eq 'HASH' ? @{$given}{@{$names}}
        : $given               ? as_list($given)
        :                        (undef) x @{$names};
    fail("$what: expected " . @{$names} . " values (@{$names}), found " . @values)
        if @values != @{$names};
    defined $values[$_]
        or fail("$what: $names->[$_] is missing")
        for $is_required ? keys @values : ();
    return \@values;
}

sub _requests ($names, $requests) {
    return [($requests) x @{$names}] if !ref $requests;
    return [map { $_ // 'null' } @{_in_order('grad_req', $names, $requests, 0)}];
}

sub _new ($class, %fields) {
    return bless {%fields, outputs => MXExecutorOutputs($fields{handle})}, $class;
}

sub _bind ($class, $symbol, @given) {
    my $options =
        arguments('ctx= args args_grad= grad_req=write aux_states= group2ctx= shared_exec=',
        @given);
    my $names     = $symbol->list_arguments;
    my $arguments = _in_order('args',      $names, $options->{args},      1);
    my $gradients = _in_order('args_grad', $names, $options->{args_grad}, 0);
    my $states = _in_order('aux_states', $symbol->list_auxiliary_states, $options->{aux_states}, 1);
    my $requests = _requests($names, $options->{grad_req});
    my @codes = map { $gradients->[$_] ? AI::Moxie::AutoGrad::_request_code($requests->[$_]) : 0 }
        keys @{$names};
    my @groups = sort keys %{$options->{group2ctx} // {}};
    my @places = map { [AI::Moxie::Context->_ids($options->{group2ctx}{$_})] } @groups;
    my @device = AI::Moxie::Context->_ids($options->{ctx});
    my $handle = MXExecutorBindX(
        $symbol, @device, \@groups,
        [map { $_->[0] } @places],
        [map { $_->[1] } @places],
        $arguments, $gradients, \@codes, $states
    );
    return $class->_new(
        handle      => $handle,
        symbol      => $symbol,
        device      => \@device,
        arg_arrays  => $arguments,
        grad_arrays => $gradients,
        aux_arrays  => $states
    );
}

sub _simple_bind ($class, $symbol, @given) {
    my $options =
        arguments('ctx= grad_req=write * shapes= type_dict= group2ctx= shared_exec=', @given);
    my ($known_shapes, $known_types) = map { $_ // {} } delete @{$options}{qw(shapes type_dict)};
    my ($names,        $state_names) = ($symbol->list_arguments, $symbol->list_auxiliary_states);
    my @shapes = $symbol->infer_shape($known_shapes);
    fail("simple_bind: the shapes given do not settle all of @{$names}") if !$shapes[0];
    my @types = $symbol->infer_type($known_types);
    @types = $symbol->infer_type({(map { $_ => 'float32' } keys %{$known_shapes}), %{$known_types}})
        if !$types[0];
    my $annotations = $options->{group2ctx} ? $symbol->attr_dict : {};
    my $zeros       = sub ($list, $name, $index) {
        my $group   = $annotations->{$name}{__ctx_group__};
        my $context = ($group && $options->{group2ctx}{$group}) // $options->{ctx};
        return AI::Moxie::NDArray->zeros($shapes[$list][$index], $context, $types[$list][$index]);
    };
    my $requests = _requests($names, $options->{grad_req});
    return $class->_bind(
        $symbol,
        %{$options},
        args      => [map { $zeros->(0, $names->[$_], $_) } keys @{$names}],
        args_grad => [
            map { $requests->[$_] eq 'null' ? undef : $zeros->(0, $names->[$_], $_) } keys @{$names}
        ],
        aux_states => [map { $zeros->(2, $state_names->[$_], $_) } keys @{$state_names}]
    );
}

for (
    [qw(arg_dict arg_arrays list_arguments)],        [qw(grad_dict grad_arrays list_arguments)],
    [qw(aux_dict aux_arrays list_auxiliary_states)], [qw(output_dict outputs list_outputs)]
    )
{
    my ($dict, $list, $names) = @{$_};
    install(
        __PACKAGE__,
        $list => sub ($self) { return $self->{$list} },
        $dict => sub ($self) {
            return $self->{$dict} //=
                do { my %arrays; @arrays{@{$self->{symbol}->$names}} = @{$self->{$list}}; \%arrays };
        }
    );
}

sub _copy_into ($targets, $sources, $allows_extra) {
    for my $name (sort keys %{$sources // {}}) {
        my $target = $targets->{$name};
        fail("expected one of the names @{[sort keys %{$targets}]}, found $name")
            if !$target && !$allows_extra;
        $target->_operand($sources->{$name})->copyto($target) if $target;
    }
    return;
}

sub forward ($self, @given) {
    my $is_train =
        @given % 2 && ref $given[0] ne 'HASH' || ref $given[1] eq 'HASH' ? shift @given : 0;
    my $inputs = arguments('...', @given);
    $is_train = delete $inputs->{is_train} // $is_train;
    _copy_into($self->arg_dict, $inputs, 0);
    MXExecutorForward($self, $is_train);
    return $self->outputs;
}

sub backward ($self, @given) {
    my $gradients =
        ref $given[0] eq 'HASH'
        ? $given[0]
        : arguments('out_grads= is_train=', @given)->{out_grads};
    $gradients = _in_order('out_grads', $self->{symbol}->list_outputs, $gradients, 1)
        if ref $gradients eq 'HASH';
    return MXExecutorBackward($self, [as_list($gradients)]);
}

sub copy_params_from ($self, $arguments, $states = undef, $allows_extra = 0) {
    _copy_into($self->arg_dict, $arguments, $allows_extra);
    return _copy_into($self->aux_dict, $states, $allows_extra);
}

sub reshape ($self, $shapes, @given) {
    my $options = arguments('partial_shaping=0 allow_up_sizing=0', @given);
    my ($names, $offsets, $extents) = $self->{symbol}->_packed_shapes($shapes);
    my ($pairs, $states,  $handle)  = MXExecutorReshapeEx(
        @{$options}{qw(partial_shaping allow_up_sizing)},
        @{$self->{device}},
        $names, $extents, $offsets, $self
    );
    return ref($self)->_new(
        %{$self}{qw(symbol device)},
        handle      => $handle,
        aux_arrays  => $states,
        arg_arrays  => [map { $_->[0] } @{$pairs}],
        grad_arrays => [map { $_->[1] } @{$pairs}]
    );
}

sub set_monitor_callback ($self, $code) {
    return MXExecutorSetMonitorCallback($self, $self->{monitor} = \&{$code});
}

sub debug_str ($self) { return MXExecutorPrint($self) }

1;

__END__

=head1 NAME

AI::Moxie::Executor - a symbol that is bound to arrays

=head1 SYNOPSIS

    my $executor = $net->simple_bind(shapes => {data => [32, 100]});
    my $outputs  = $executor->forward(1, data => $batch);
    $executor->backward;

=head1 METHODS

=over

=item forward($is_train = 0, name => $array, ...)

Copies the arrays in, runs, and returns the outputs, which the next pass overwrites.

=item backward($gradients)

Takes a gradient for each output, or none if the symbol ends in a loss.

=item arg_arrays, grad_arrays, aux_arrays, outputs

=item arg_dict, grad_dict, aux_dict, output_dict

=item copy_params_from(\%arguments, \%states, $allow_extra = 0)

=item reshape({name => $shape}, partial_shaping => 0, allow_up_sizing => 0)

A new executor that shares this one's memory.

=item set_monitor_callback($code), debug_str

The code gets the name and the array of each operator's output.

=back

=cut
