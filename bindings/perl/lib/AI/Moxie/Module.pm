package AI::Moxie::Module;

use v5.26;
use warnings;
use experimental 'signatures';

use parent qw(AI::Moxie::Module::Base AI::Moxie::Module::Parameters AI::Moxie::Module::States);

use AI::Moxie::IO;
use AI::Moxie::KVStore;
use AI::Moxie::NS;
use AI::Moxie::Native           qw(/^MoxieModule/);
use AI::Moxie::NDArray::Convert qw(dtype_code);
use AI::Moxie::Optimizer;
use AI::Moxie::Symbol;
use AI::Moxie::Util qw(arguments as_list fail install);
use List::Util      ();

my $NO_BUCKET = -1;

for my $field (
    qw(symbol logger data_names label_names state_names data_shapes label_shapes for_training inputs_need_grad params_initialized)
    )
{
    install(__PACKAGE__, $field => sub ($self) { return $self->{$field} });
}

sub Module ($, @given) { return @given ? __PACKAGE__->new(@given) : __PACKAGE__ }

sub BucketingModule ($, @given) {
    require AI::Moxie::Module::Bucketing;
    return AI::Moxie::Module::Bucketing->new(@given);
}
sub do_checkpoint ($, @given) { return AI::Moxie::Callback->do_checkpoint(@given) }

sub new ($class, @given) {
    my $self = arguments(
'symbol * data_names= label_names= context= work_load_list= fixed_param_names= state_names= logger= precision=',
        @given
    );
    AI::Moxie::Symbol::_check_symbols('Module', $self->{symbol});
    $self->{state_names} = [as_list($self->{state_names})];
    $self->{logger}  //= AI::Moxie::Logging->get_logger;
    $self->{context} //= AI::Moxie::Context->current_context;
    $self->{data_names} = [as_list($self->{data_names} // 'data')];
    # A label is no parameter, even if it is left out because the module will only predict.
    my @arguments = @{$self->{symbol}->list_arguments};
    my %is_data   = map { $_ => 1 } @{$self->{data_names}};
    my @labels    = as_list($self->{label_names});
    @labels = () if "@labels" eq 'softmax_label' && !grep { $_ eq 'softmax_label' } @arguments;
    $self->{label_names} =
        @labels ? \@labels : [grep { /(?:^|_)label$/ && !$is_data{$_} } @arguments];
    return bless $self, $class;
}

sub binded                ($self) { return !!$self->{handle} }
sub optimizer_initialized ($self) { return !!$self->{optimizer} }
sub output_names          ($self) { return $self->symbol->list_outputs }
sub _bound                ($self) { return $self->{handle} ? $self : fail('call bind first') }
sub _bucket_of            ($, $)  { return $NO_BUCKET }

sub output_shapes ($self) {
    my (undef, $shapes) =
        $self->symbol->infer_shape_partial({map { @{$_} } $self->_bound->_inputs});
    my $names = $self->output_names;
    return [map { [$names->[$_], $shapes->[$_]] } keys @{$names}];
}

# ---- Binding ----

# Arrays come in the order of their descriptions. If those have other names, they go by position.
sub _names_for ($names, $descriptions) {
    my @described = map { $_->name } @{$descriptions};
    return "@{[sort @described]}" eq "@{[sort @{$names}]}" ? \@described : $names;
}

# The [name, shape] of each input that has one.
sub _inputs ($self) {
    return map {
        my ($names, $descriptions) = @{$self}{"${_}_names", "${_}_shapes"};
        map { [$names->[$_], $descriptions->[$_]->shape] }
            grep { $descriptions->[$_] } keys @{$names};
    } qw(data label);
}

sub _batch_axis ($self) {
    return List::Util::max(0, AI::Moxie::DataDesc->get_batch_axis($self->data_shapes->[0]->layout));
}

sub _create ($self) {
    my %options = (
        device => join(', ', as_list($self->{context})),
        %{$self}{qw(work_load_list grad_req inputs_need_grad precision)}
    );
    # The library divides a batch along the first axis, which for these would cut through time.
    @options{qw(device work_load_list)} = ((as_list($self->{context}))[0], undef)
        if $self->_batch_axis;
    my @definition = (
        $self->symbol, [@{$self->data_names}, @{$self->state_names}],
        $self->label_names, $self->{fixed_param_names} // [], \%options
    );
    return $self->{shared_module}
        ? MoxieModuleCreateShared($self->{shared_module}->_bound, @definition)
        : MoxieModuleCreate(@definition);
}

sub _describe ($self, $data, $labels) {
    $self->{data_shapes}  = AI::Moxie::DataDesc->_list($data);
    $self->{label_shapes} = AI::Moxie::DataDesc->_list($labels);
    fail("expected a shape for each of (@{$self->data_names}), found (@{$self->data_shapes})")
        if @{$self->data_names} != @{$self->data_shapes};
    return;
}

sub _bind_shapes ($self, $handle) {
    my @inputs = $self->_inputs;
    # The loss operators take whole labels as floats too.
    my @dtypes = map { dtype_code($_) } (map { $_->dtype } @{$self->data_shapes}),
        map { $_->dtype =~ /float/ ? $_->dtype : 'float32' } @{$self->label_shapes};
    splice @dtypes, scalar @inputs;    # Some labels may have no name in this symbol.
    $self->_allocate_states;
    my @states = $self->_states;
    push @inputs, map { [$self->state_names->[$_], $states[$_]->shape] } keys @states;
    push @dtypes, map { dtype_code($_->dtype) } @states;
    return MoxieModuleBind($handle, [map { $_->[0] } @inputs], [map { $_->[1] } @inputs], \@dtypes);
}

# Replaces the library's module by one whose parameters have no values.
sub _renew ($self) {
    $self->_bind_shapes(my $handle = $self->_create);
    $self->{handle} = $handle;
    return $self->{optimizer} && $self->_use_optimizer($self->{optimizer});
}

sub bind ($self, @given) {
    my $options = arguments(
'data_shapes label_shapes= * for_training=1 inputs_need_grad=0 grad_req=write force_rebind= shared_module=',
        @given
    );
    return if $self->binded && !$options->{force_rebind};
    my @parameters = $self->params_initialized ? $self->get_params : ();
    my @settings   = qw(for_training inputs_need_grad grad_req shared_module);
    @{$self}{@settings} = @{$options}{@settings};
    $self->_describe(@{$options}{qw(data_shapes label_shapes)});
    $self->{"${_}_names"} = _names_for(@{$self}{"${_}_names", "${_}_shapes"}) for qw(data label);
    $self->_renew;
    $self->set_params(@parameters) if @parameters;
    delete $self->{loaded};
    $self->{$_} ||= $self->{shared_module}{$_}
        for $self->{shared_module} ? qw(params_initialized optimizer) : ();
    return;
}

sub reshape ($self, @given) {
    $self->_bound->_describe(
        @{arguments('data_shapes label_shapes=', @given)}{qw(data_shapes label_shapes)});
    return $self->_bind_shapes($self);
}

# ---- Steps ----

sub _use_optimizer ($self, $optimizer) {
    MoxieModuleSetOptimizer($self, $optimizer->handle);
    MoxieModuleSetKVStore($self, $self->{kvstore}) if $self->{kvstore};
    MoxieModuleSetRateMultiplier($self, $_, $optimizer->lr_mult->{$_})
        for keys %{$optimizer->lr_mult};
    MoxieModuleSetDecayMultiplier($self, $_, $optimizer->wd_mult->{$_})
        for keys %{$optimizer->wd_mult};
    $self->{optimizer} = $optimizer;
    return;
}

sub init_optimizer ($self, @given) {
    my $options = arguments('* kvstore=local optimizer=sgd optimizer_params= force_init=', @given);
    return if $self->_bound->optimizer_initialized && !$options->{force_init};
    my $store     = $self->{kvstore} = AI::Moxie::KVStore->_of($options->{kvstore});
    my $workers   = $store->_is_asynchronous ? 1 : $store->num_workers;
    my $settings  = $options->{optimizer_params} // {learning_rate => 0.01};
    my $optimizer = AI::Moxie::Optimizer->create($options->{optimizer}, $settings);
    $optimizer->rescale_grad(1 / $workers / $self->data_shapes->[0]->shape->[$self->_batch_axis])
        if !ref $options->{optimizer} && !defined $settings->{rescale_grad};
    $self->_use_optimizer($optimizer);
    MoxieModuleResumeTraining($self, @{delete $self->{resume_from}}) if $self->{resume_from};
    return;
}

sub forward ($self, $batch, @given) {
    my $is_train = arguments('is_train=', @given)->{is_train} // $self->_bound->for_training;
    my @arrays   = map { AI::Moxie::DataIter::_arrays(scalar $batch->$_) } qw(data label);
    # A training pass needs labels, which a batch to predict does not have.
    $is_train = 0 if !@given && !@{$arrays[1]} && @{$self->label_names};
    push @{$arrays[0]}, $self->_states;
    return MoxieModuleForward($self->_bound, @arrays, $is_train);
}

sub backward ($self, @given) {
    return MoxieModuleBackward($self->_bound,
        [as_list(arguments('out_grads=', @given)->{out_grads})]);
}

sub forward_backward ($self, $batch) {
    $self->forward($batch, is_train => 1);
    return $self->backward;
}

sub _per_device ($, $arrays, @given) {
    return arguments('merge_multi_context=1', @given)->{merge_multi_context}
        ? $arrays
        : [map { [$_] } @{$arrays}];
}

sub update ($self) { return MoxieModuleUpdate($self->_bound) }

sub get_outputs ($self, @given) {
    return $self->_per_device(MoxieModuleGetOutputs($self->_bound), @given);
}

sub get_input_grads ($self, @given) {
    my $gradients = MoxieModuleGetInputGradients($self->_bound);
    return $self->_per_device([@{$gradients}[keys @{$self->data_names}]], @given);
}
sub update_metric ($self, $metric, $labels) { return $metric->update($labels, $self->get_outputs) }
sub install_monitor ($self, $monitor)       { return $monitor->install($self) }

1;

__END__

=head1 NAME

AI::Moxie::Module - a symbol with its parameters, to train and to predict with

=head1 SYNOPSIS

    my $model = mx->mod->Module(symbol => $net);
    $model->fit($train, eval_data => $test, optimizer => 'adam', num_epoch => 5);
    $model->save_checkpoint('net', 5);

=head1 CONSTRUCTORS

=over

=item Module(symbol =>, data_names => ['data'], label_names =>, context =>, fixed_param_names =>, state_names =>, logger =>, precision =>)

Also C<new>. The labels are by default the variables whose names end in C<label>. Several contexts
divide each batch, in the shares of C<work_load_list>. A C<precision> of C<float16> or C<bfloat16>
gives mixed precision.

=item BucketingModule(sym_gen =>, default_bucket_key =>, context =>, ...)

Runs each batch on the symbol of its C<bucket_key>, with one set of parameters. C<sym_gen> takes a key,
and returns a symbol, its data names and its label names.

=item load($prefix, $epoch, $load_optimizer_states = 0, %options)

A module from a checkpoint. Bind it, or fit it.

=back

=head1 LOOPS

=over

=item fit($train, num_epoch =>, ...)

Binds and initializes if need be, and trains until epoch C<num_epoch>. It takes the options of
C<init_params> and C<init_optimizer>, and:

    begin_epoch => 0    eval_metric => 'acc'    eval_data    validation_metric    monitor    force_rebind
    batch_end_callback    epoch_end_callback    eval_batch_end_callback    eval_end_callback

See L<AI::Moxie::Callback>; each option may list several.

=item score($iterator, $metric, num_batch =>, reset => 1, batch_end_callback =>, score_end_callback =>)

A reference to a hash of the metric's values.

=item predict($iterator_or_array, num_batch =>, reset => 1, merge_batches => 1, always_output_list => 0)

The output for all rows, without padding; a reference to a list if there are several.

=item iter_predict($iterator, num_batch =>)

A list with C<[\@outputs, $number, $batch]> for each batch.

=back

=head1 STEPS

=over

=item bind(data_shapes =>, label_shapes =>, for_training => 1, inputs_need_grad => 0, grad_req => 'write', shared_module =>, force_rebind => 0)

=item reshape(data_shapes =>, label_shapes =>)

Shapes are lists of C<DataDesc>s or of C<[$name, $shape]>. Batches of other sizes need neither call.

=item init_params(initializer => mx->init->Uniform(0.01), arg_params =>, aux_params =>, allow_missing => 0, force_init => 0)

=item init_optimizer(optimizer => 'sgd', optimizer_params => {learning_rate => 0.01}, kvstore => 'local', force_init => 0)

=item forward($batch, is_train =>), backward($gradients), forward_backward($batch), update

=item get_outputs, get_input_grads, update_metric($metric, \@labels), install_monitor($monitor)

=item get_states, set_states(states => \@arrays), set_states(value => $number)

The variables in C<state_names> are inputs that the module keeps. They start as zeros, and only
C<set_states> changes them.

=item symbol, data_names, label_names, output_names, data_shapes, label_shapes, output_shapes

=item binded, for_training, params_initialized, optimizer_initialized

=back

=head1 PARAMETERS

=over

=item get_params, set_params(\%arguments, \%states, allow_missing => 0, force_init => 1)

Both copy. Names that the symbol lacks are ignored, unless C<< allow_extra => 0 >> is given.

=item save_params($path), load_params($path)

=item save_checkpoint($prefix, $epoch, $save_optimizer_states = 0)

=item load_checkpoint($prefix, $epoch), model_save_checkpoint($prefix, $epoch, $symbol, \%arguments, \%states)

Class methods. The first returns the symbol and the two hashes.

=item load_onnx($path), save_onnx($path, $symbol, \%arguments, \%states, data => [-1, 3, 224, 224])

The same for ONNX files. Give the shapes of the inputs that do not declare them; -1 stays open.

=back

=cut
