package AI::Moxie::RNN::BucketSentenceIter;

use v5.26;
use warnings;
use experimental 'signatures';

# AI::Moxie::RNN documents this.

use AI::Moxie::DataIter;
use AI::Moxie::Gluon::Data::Sampler;
use AI::Moxie::Util qw(arguments choose fail);
use List::Util      qw(first);
use Mouse;
use experimental 'signatures';

extends 'AI::Moxie::DataIter';

has [qw(buckets invalid_label data_name label_name dtype layout)] => (is => 'ro');

sub BUILDARGS ($, @given) {
    return arguments(
'sentences batch_size buckets= invalid_label=-1 data_name=data label_name=softmax_label dtype=float32 layout=NT',
        @given
    );
}

sub BUILD ($self, $options) {
    $self->{time_axis} = choose('layout', $self->layout, {NT => 1, NTC => 1, TN => 0, TNC => 0});
    fail('expected a batch_size of at least 1, found ' . $self->batch_size)
        if $self->batch_size < 1;
    my (%counts, %rows);
    $counts{@{$_}}++ for @{$options->{sentences}};
    my @lengths =
        sort { $a <=> $b } @{$self->buckets // []}
        ? @{$self->buckets}
        : grep { $_ && $counts{$_} >= $self->batch_size } keys %counts;

    # A row has one place more than its bucket, so that the labels are the same row, shifted.
    for my $words (@{$options->{sentences}}) {
        my $length = (first { $_ >= @{$words} } @lengths) // 'none';
        push @{$rows{$length}}, $length eq 'none'
            ? $words
            : [@{$words}, ($self->invalid_label) x ($length + 1 - @{$words})];
    }
    my $too_long = @{delete $rows{none} // []};
    fail('expected sentences that fit a bucket, found none')              if !%rows;
    warn "discarded $too_long sentences longer than the largest bucket\n" if $too_long;
    $self->{buckets} = [grep { $rows{$_} } @lengths];
    $self->{rows}{$_} = AI::Moxie::NDArray->array($rows{$_}, dtype => $self->dtype) for keys %rows;
    my %provided = $self->_descriptions($self->default_bucket_key);
    $self->$_($provided{$_}) for keys %provided;
    return $self->reset;
}

sub default_bucket_key ($self) { return $self->buckets->[-1] }

sub _descriptions ($self, $length) {
    my @shape = $self->{time_axis} ? ($self->batch_size, $length) : ($length, $self->batch_size);
    return
        map { ("provide_$_" =>
            [AI::Moxie::DataDesc->new($self->{"${_}_name"}, [@shape], $self->dtype, $self->layout)]
        ) } qw(data label);
}

sub reset ($self) {
    my @batches;
    for my $length (@{$self->buckets}) {
        my @order = AI::Moxie::Gluon::Data::Sampler::_permutation($self->{rows}{$length}->len);
        push @batches, [$length, splice @order, 0, $self->batch_size]
            while @order >= $self->batch_size;
    }
    $self->{plan} = [@batches[AI::Moxie::Gluon::Data::Sampler::_permutation(scalar @batches)]];
    return;
}

sub next ($self) {
    my ($length, @order) = @{shift @{$self->{plan}} // return undef};
    my $rows = $self->{rows}{$length}->take(AI::Moxie::NDArray->array(\@order, dtype => 'int32'));
    my ($data, $label) = map {
        ($self->{time_axis} ? $rows : $rows->T)->slice_axis($self->{time_axis}, $_, $_ + $length)
    } 0, 1;
    return AI::Moxie::DataBatch->new(
        data       => [$data],
        label      => [$label],
        pad        => 0,
        bucket_key => $length,
        $self->_descriptions($length)
    );
}

no Mouse;

1;
