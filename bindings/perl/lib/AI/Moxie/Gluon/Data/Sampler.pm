package AI::Moxie::Gluon::Data::Sampler;

use v5.26;
use warnings;
use experimental 'signatures';

# Samplers and the loader: what can be gone through. AI::Moxie::Gluon::Data documents them.

use AI::Moxie ();
use AI::Moxie::Gluon::Object;
use AI::Moxie::Util qw(choose fail);
use Mouse;
use experimental 'signatures';
use overload
    '@{}' => sub ($self, @) {
    return [map { $self->_item($_) } $self->_pass];
    },
    '<>'     => sub ($self, @) { return $self->next },
    bool     => sub (@) { return 1 },
    fallback => 1;

extends 'AI::Moxie::Gluon::Object';

# `_pass` plans a pass, and `_item` makes an entry of the plan into what is given out.
sub _item ($, $entry) { return $entry }

sub next ($self) {
    my $plan = $self->{_plan} //= [$self->_pass];
    return @{$plan} ? $self->_item(shift @{$plan}) : $self->reset;
}

sub reset ($self) { return $self->{_plan} = undef }

sub _permutation ($count) {
    return $count
        ? AI::Moxie::NDArray->arange(stop => $count, dtype => 'int32')->shuffle->aspdl->list
        : ();
}

package AI::Moxie::Gluon::Data::SequentialSampler {
    sub len   ($self) { return $self->{_options}{length} }
    sub _pass ($self) { return 0 .. $self->len - 1 }
}

package AI::Moxie::Gluon::Data::RandomSampler {
    sub len   ($self) { return $self->{_options}{length} }
    sub _pass ($self) { return AI::Moxie::Gluon::Data::Sampler::_permutation($self->len) }
}

package AI::Moxie::Gluon::Data::BatchSampler {
    use AI::Moxie::Util qw(choose fail);

    sub BUILD ($self, $options) {
        choose(last_batch => $options->{last_batch}, {map { $_ => 1 } qw(keep discard rollover)});
        fail("expected a batch_size of at least 1, found $options->{batch_size}")
            if $options->{batch_size} !~ /\A[1-9][0-9]*\z/;
        return $self->{_left} = [];
    }

    sub len ($self) {
        my ($sampler, $size, $last) = @{$self->{_options}}{qw(sampler batch_size last_batch)};
        return int(($sampler->len + @{$self->{_left}} + ($last eq 'keep' ? $size - 1 : 0)) / $size);
    }

    sub _pass ($self) {
        my ($sampler, $size, $last) = @{$self->{_options}}{qw(sampler batch_size last_batch)};
        my @indices = (splice(@{$self->{_left}}), @{$sampler});
        my @batches = map { [splice @indices, 0, $size] } 1 .. @indices / $size;
        $self->{_left} = \@indices if $last eq 'rollover';
        return (@batches, @indices && $last eq 'keep' ? \@indices : ());
    }
}

package AI::Moxie::Gluon::Data::DataLoader {
    use AI::Moxie::Util qw(fail instance_of);

    sub BUILD ($self, $options) {
        my $data = 'AI::Moxie::Gluon::Data';
        fail('DataLoader: expected shuffle or a sampler, found both')
            if $options->{shuffle} && $options->{sampler};
        fail('DataLoader: expected either a batch_size or a batch_sampler')
            if !($options->{batch_size} xor $options->{batch_sampler});
        $options->{dataset} = $data->SimpleDataset($options->{dataset})
            if ref $options->{dataset} eq 'ARRAY';
        my $order = $options->{shuffle} ? 'RandomSampler' : 'SequentialSampler';
        return $options->{batch_sampler} //=
            $data->BatchSampler($options->{sampler} // $data->$order($options->{dataset}->len),
            %{$options}{qw(batch_size last_batch)});
    }

    sub len   ($self) { return $self->{_options}{batch_sampler}->len }
    sub _pass ($self) { return @{$self->{_options}{batch_sampler}} }

    sub _stack ($samples) {
        my $first = $samples->[0];
        return AI::Moxie::NDArray->stack(@{$samples}) if instance_of($first, 'AI::Moxie::NDArray');
        return AI::Moxie::NDArray->array($samples)    if ref $first ne 'ARRAY';
        return [
            map {
                my $field = $_;
                _stack([map { $_->[$field] } @{$samples}])
            } keys @{$first}
        ];
    }

    sub _item ($self, $indices) {
        my ($set, $batchify) = @{$self->{_options}}{qw(dataset batchify_fn)};
        return $set->_rows($indices)
            if !$batchify
            && $set->can('at') == \&AI::Moxie::Gluon::Data::Columns::at
            && !$set->{_options}{transform};
        return ($batchify // \&_stack)->([map { scalar $set->at($_) } @{$indices}]);
    }
}

no Mouse;

1;
