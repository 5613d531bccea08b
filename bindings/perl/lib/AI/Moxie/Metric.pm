package AI::Moxie::Metric;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::DataIter;
use AI::Moxie::Kind;
use AI::Moxie::NS;

sub create ($, $source, @given) {
    return AI::Moxie::CustomMetric->new($source, @given)  if ref $source eq 'CODE';
    return AI::Moxie::EvalMetric->create($source, @given) if ref $source ne 'ARRAY';
    return AI::Moxie::CompositeEvalMetric->new(
        [map { __PACKAGE__->create($_, @given) } @{$source}]);
}

package AI::Moxie::EvalMetric {
    use Mouse;
    use experimental 'signatures';

    use overload
        '""' => sub ($self, @) {
        return join q{ }, 'EvalMetric:', map { AI::Moxie::Util::as_list($_) } $self->get;
        },
        bool     => sub (@) { return 1 },
        fallback => 1;

    extends 'AI::Moxie::Kind';
    has [qw(name num sum_metric num_inst)] => (is => 'rw');

    sub _family ($)      { return 'metric' }
    sub BUILD ($self, $) { return AI::Moxie::EvalMetric::reset($self) }

    sub reset ($self) {
        $self->{$_} = $self->num ? [(0) x $self->num] : 0 for qw(sum_metric num_inst);
        return;
    }

    sub _mean ($sum, $count) { return $count ? $sum / $count : 0 + 'nan' }

    sub get ($self) {
        return ($self->name, _mean($self->sum_metric, $self->num_inst)) if !$self->num;
        my @parts = 0 .. $self->num - 1;
        return ([map { $self->name . "_$_" } @parts],
            [map { _mean($self->sum_metric->[$_], $self->num_inst->[$_]) } @parts]);
    }

    sub get_name_value ($self) {
        my ($names, $values) = $self->get;
        return ref $names
            ? {map { $names->[$_] => $values->[$_] } keys @{$names}}
            : {$names => $values};
    }

    # What the library's loops update in this metric's place.
    sub _natives ($self) {
        return AI::Moxie::Native::MoxieMetricCreateCustom(
            $self->name // ref $self,
            {
                update => sub (@batch) { $self->update(@batch); return },
                reset  => sub () { $self->reset;                return }
            }
        );
    }
}

package AI::Moxie::Metric::Builtin {
    use AI::Moxie::Native qw(/^MoxieMetric/);
    use Mouse;
    use experimental 'signatures';

    extends 'AI::Moxie::EvalMetric';

    my %NAMES = (perplexity => 'Perplexity', pearsonr => 'pearson-correlation');

    sub BUILD ($self, $) {
        my $kind = $self->_kind;
        $self->{name} //= $NAMES{$kind} // join '_', $kind, $self->options->{top_k} // ();
        return $self->{native} = MoxieMetricCreate($kind, $self->options);
    }

    sub update ($self, $labels, $outputs) {
        return MoxieMetricUpdate($self->{native}, map { AI::Moxie::DataIter::_arrays($_) } $labels,
            $outputs);
    }

    # The library keeps its sums to itself. These are for a subclass that does its own counting.
    before [qw(sum_metric num_inst)] => sub ($self, @) {
        AI::Moxie::Util::fail(
            'sum_metric and num_inst of a built-in metric are not implemented: use get')
            if !AI::Moxie::Util::overrides($self, __PACKAGE__, 'update');
    };

    sub reset ($self) {
        $self->SUPER::reset;
        return MoxieMetricReset($self->{native});
    }

    sub get ($self) {
        return $self->{num_inst}
            ? $self->SUPER::get
            : ($self->name, MoxieMetricGet($self->{native}));
    }

    sub _natives ($self) {
        return AI::Moxie::Util::overrides($self, __PACKAGE__, qw(update reset))
            ? $self->SUPER::_natives
            : $self->{native};
    }

    __PACKAGE__->_define(
        'AI::Moxie::Metric',
        Accuracy              => ['accuracy',       'axis=1 name= ...',  'acc'],
        TopKAccuracy          => ['top_k_accuracy', 'top_k=1 name= ...', 'top_k_acc'],
        Perplexity            => ['perplexity',     'ignore_label= axis=-1 name= ...'],
        CrossEntropy          => ['cross-entropy',  'eps=1e-12 name= ...', 'ce', 'cross_entropy'],
        NegativeLogLikelihood => ['nll-loss',       'eps=1e-12 name= ...', 'nll_loss'],
        PearsonCorrelation    => ['pearsonr',       'name= ...'],
        map { $_ => [lc, 'name= ...'] } qw(F1 MCC PCC MAE MSE RMSE Loss),
    );
}

package AI::Moxie::CustomMetric {
    use AI::Moxie::Util qw(as_list fail);

    AI::Moxie::EvalMetric->_define(
        'AI::Moxie::Metric',
        CustomMetric        => [undef, 'eval_function name=custom allow_extra_outputs=0'],
        CompositeEvalMetric => [undef, 'metrics= name=composite', 'composite']
    );

    sub update ($self, $labels, $outputs) {
        ($labels, $outputs) = map { AI::Moxie::DataIter::_arrays($_) } $labels, $outputs;
        fail('expected an output for each of ' . @{$labels} . ' labels, found ' . @{$outputs})
            if @{$outputs} < @{$labels}
            || (@{$outputs} > @{$labels} && !$self->allow_extra_outputs);
        for my $index (keys @{$labels}) {
            my ($sum, $count) =
                map { ref ? $_->sclr : $_ }
                map { as_list($_) }
                $self->eval_function->($labels->[$index]->aspdl, $outputs->[$index]->aspdl);
            $self->sum_metric($self->sum_metric + $sum);
            $self->num_inst($self->num_inst + ($count // 1));
        }
        return;
    }
}

package AI::Moxie::CompositeEvalMetric {

    sub BUILD ($self, $) {
        return $self->metrics([map { AI::Moxie::Metric->create($_) } @{$self->metrics // []}]);
    }

    sub add ($self, $metric) { return push @{$self->metrics}, AI::Moxie::Metric->create($metric) }

    sub get_metric ($self, $index) {
        return $self->metrics->[$index] // AI::Moxie::Util::fail("there is no metric $index");
    }
    sub update ($self, @batch) { $_->update(@batch) for @{$self->metrics}; return }
    sub reset  ($self)         { $_->reset          for @{$self->metrics}; return }

    sub _natives ($self) {
        return map { $_->_natives } @{$self->metrics};
    }

    sub get ($self) {
        my @results = map { [$_->get] } @{$self->metrics};
        return (
            [map { AI::Moxie::Util::as_list($_->[0]) } @results],
            [map { AI::Moxie::Util::as_list($_->[1]) } @results]
        );
    }
}

1;

__END__

=head1 NAME

AI::Moxie::Metric - measures of outputs against labels

=head1 SYNOPSIS

    my $accuracy = mx->metric->create('acc');
    $accuracy->update([$labels], [$outputs]);
    my ($name, $value) = $accuracy->get;

=head1 DESCRIPTION

C<create> takes a metric, a name, code, or a reference to a list of those. Each of these is a method of
C<< mx->metric >>, and a class such as C<AI::Moxie::Accuracy>. All take a C<name>;
F<docs/training.md> has their other options.

    Accuracy(axis => 1)    TopKAccuracy(top_k => 1)    F1    MCC    PCC
    Perplexity(ignore_label =>, axis => -1)    CrossEntropy    NegativeLogLikelihood
    MAE    MSE    RMSE    PearsonCorrelation    Loss
    CustomMetric($code, name => 'custom', allow_extra_outputs => 0)
    CompositeEvalMetric(metrics => [...]), which has add($metric) and get_metric($index)

A C<CustomMetric>'s code gets a label and an output as PDLs, and returns a value, or a sum and a count.

=head1 METHODS OF A METRIC

=over

=item update(\@labels, \@outputs), reset, name

=item get, get_name_value

The name and the value, which are array references if there are several; and the same as a hash
reference.

=back

=head1 YOUR OWN

Extend C<AI::Moxie::EvalMetric> with L<Mouse>, and define an C<update> that adds to the attributes
C<sum_metric> and C<num_inst>.

=cut
