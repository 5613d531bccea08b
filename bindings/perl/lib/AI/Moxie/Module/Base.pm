package AI::Moxie::Module::Base;

use v5.26;
use warnings;
use experimental 'signatures';

# The methods of AI::Moxie::Module that run over an iterator.

use AI::Moxie::Callback;
use AI::Moxie::Metric;
use AI::Moxie::Native
    qw(MoxieMetricCreateCustom MoxieModuleFit MoxieModulePredict MoxieModuleScore);
use AI::Moxie::Util qw(arguments as_list fail instance_of);
use Scalar::Util    qw(blessed);
use Time::HiRes     qw(time);

sub _check_iterator ($iterator) {
    return if blessed $iterator && $iterator->can('next');
    return fail('expected an iterator, found ' . (ref $iterator || $iterator // 'undef'));
}

sub _iterator ($self, $iterator, $resets = 1) {
    _check_iterator($iterator);
    my $native = $resets && !$self->_states && $iterator->can('_native') && $iterator->_native;
    return $native || AI::Moxie::DataIter::_adapted($iterator, $self, $resets);
}

sub _report ($callbacks, $epoch, $batch, $metric) {
    $_->(AI::Moxie::BatchEndParam->new(epoch => $epoch, nbatch => $batch, eval_metric => $metric))
        for as_list($callbacks);
    return;
}

sub _log ($self, $epoch, @texts) {
    $self->logger->info('Epoch[%d] %s', $epoch, $_) for @texts;
    return;
}

sub _end_epoch ($self, $epoch, $options) {
    my @callbacks = as_list($options->{epoch_end_callback});
    my @model     = @callbacks ? ($self->symbol, $self->get_params) : ();
    $_->($epoch, @model) for @callbacks;
    return if !$options->{eval_data};
    my $metric =
        AI::Moxie::Metric->create($options->{validation_metric} // $options->{eval_metric});
    $self->score(
        $options->{eval_data}, $metric,
        epoch              => $epoch,
        batch_end_callback => $options->{eval_batch_end_callback},
        score_end_callback => $options->{eval_end_callback}
    );
    return $self->_log($epoch, AI::Moxie::Callback::_results('Validation', $metric));
}

sub fit ($self, $train, @given) {
    my $options = arguments(<<~'SIGNATURE', @given);
        * num_epoch begin_epoch=0 eval_data= eval_metric=acc validation_metric= monitor=
        batch_end_callback= epoch_end_callback= eval_batch_end_callback= eval_end_callback=
        kvstore= optimizer= optimizer_params= force_rebind= force_init=
        initializer= arg_params= aux_params= allow_missing=
        SIGNATURE
    _check_iterator($train);
    $self->bind(
        data_shapes  => $train->provide_data,
        label_shapes => scalar $train->provide_label,
        %{$options}{'force_rebind'}
    );
    $self->init_params(%{$options}{qw(initializer arg_params aux_params allow_missing force_init)});
    $self->init_optimizer(%{$options}{qw(kvstore optimizer optimizer_params)});

    my $metric      = $options->{eval_metric} = AI::Moxie::Metric->create($options->{eval_metric});
    my @after_batch = as_list($options->{batch_end_callback});
    unshift @after_batch, $options->{monitor}->_batch_callback($self) if $options->{monitor};
    my $start = time;
    my %hooks = (
        epoch => sub ($epoch, $) {
            $self->_log(
                $epoch,
                AI::Moxie::Callback::_results('Train', $metric),
                sprintf 'Time cost=%.3f',
                time - $start
            );
            $self->_end_epoch($epoch, $options);
            return $start = time;
        }
    );
    $hooks{batch} =
        sub ($epoch, $done) { return _report(\@after_batch, $epoch, $done - 1, $metric) }
        if @after_batch;
    MoxieModuleFit($self, $self->_iterator($train),
        [$metric->_natives], @{$options}{qw(begin_epoch num_epoch)}, \%hooks);
    $train->reset;
    return;
}

sub score ($self, $data, $metric, @given) {
    my $options =
        arguments('* num_batch=-1 batch_end_callback= score_end_callback= reset=1 epoch=0', @given);
    $metric = AI::Moxie::Metric->create($metric);
    my $batches = 0;
    # A metric that comes last is the loop's hook for the end of a batch.
    my $hook = MoxieMetricCreateCustom(
        'callbacks',
        {
            update => sub (@) {
                _report($options->{batch_end_callback}, $options->{epoch}, $batches++, $metric);
            }
        }
    );
    MoxieModuleScore($self->_bound, $self->_iterator($data, $options->{reset}),
        $options->{num_batch}, [$metric->_natives, $hook]);
    _report($options->{score_end_callback}, $options->{epoch}, $batches, $metric);
    return $metric->get_name_value;
}

sub iter_predict ($self, $data, @given) {
    my $options = arguments('* num_batch=-1 reset=1', @given);
    $data->reset if $options->{reset};
    my @results;
    while (@results != $options->{num_batch} and my $batch = $data->next) {
        $self->forward($batch, is_train => 0);
        my @outputs = map { $_->slice([0, -1 - ($batch->pad // 0)])->copy } @{$self->get_outputs};
        push @results, [\@outputs, scalar @results, $batch];
    }
    return @results;
}

sub predict ($self, $data, @given) {
    my $options = arguments('* num_batch=-1 merge_batches=1 reset=1 always_output_list=0', @given);
    if (grep { instance_of($data, $_) } qw(AI::Moxie::NDArray PDL)) {
        $data = AI::Moxie::NDArray->_from($data);
        $data = AI::Moxie::NDArrayIter->new(data => $data, batch_size => $data->len);
    }
    return [map { $_->[0] } $self->iter_predict($data, %{$options}{qw(num_batch reset)})]
        if !$options->{merge_batches};
    my $outputs = MoxieModulePredict($self->_bound, $self->_iterator($data, $options->{reset}),
        $options->{num_batch});
    return @{$outputs} == 1 && !$options->{always_output_list} ? $outputs->[0] : $outputs;
}

1;
