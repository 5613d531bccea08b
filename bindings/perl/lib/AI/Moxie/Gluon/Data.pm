package AI::Moxie::Gluon::Data;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Gluon::Data::Sampler;
use AI::Moxie::NS;
use Module::Load ();

package AI::Moxie::Gluon::Data::Set {
    use AI::Moxie::Util qw(as_list fail);
    use Mouse;
    use experimental 'signatures';
    use overload '@{}' => sub ($self, @) {
        return [map { $self->at($_) } 0 .. $self->len - 1];
        },
        fallback => 1;

    extends 'AI::Moxie::Gluon::Object';

    # A sample is one value, or a list of fields.
    sub _sample (@fields) { return @fields == 1 ? $fields[0] : \@fields }

    sub _apply ($code, @fields) { return _sample($code ? $code->(@fields) : @fields) }

    sub _position ($self, $index) {
        return $index if $index =~ /\A-?[0-9]+\z/ && $index < $self->len && $index >= -$self->len;
        return fail('expected an index below ' . $self->len . ", found $index");
    }

    sub transform ($self, $code, @given) {
        my $set = AI::Moxie::Gluon::Data->SimpleDataset($self, transform => $code);
        return AI::Moxie::Util::arguments('lazy=1', @given)->{lazy}
            ? $set
            : AI::Moxie::Gluon::Data->SimpleDataset([@{$set}]);
    }

    sub transform_first ($self, $code, @given) {
        return $self->transform(sub ($first, @others) { return (scalar $code->($first), @others) },
            @given);
    }

    no Mouse;
}

package AI::Moxie::Gluon::Data::SimpleDataset {
    use AI::Moxie::Util qw(as_list);

    sub len ($self) {
        my $data = $self->{_options}{data};
        return ref $data eq 'ARRAY' ? scalar @{$data} : $data->len;
    }

    sub at ($self, $index) {
        my ($data, $transform) = @{$self->{_options}}{qw(data transform)};
        my $sample = ref $data eq 'ARRAY' ? $data->[$self->_position($index)] : $data->at($index);
        return $transform
            ? AI::Moxie::Gluon::Data::Set::_apply($transform, as_list($sample))
            : $sample;
    }
}

# A set whose samples are the rows of arrays.
package AI::Moxie::Gluon::Data::Columns {
    use parent -norequire, 'AI::Moxie::Gluon::Data::Set';

    sub _hold ($self, @sources) {
        my @columns = map { AI::Moxie::NDArray->_from($_) } @sources;
        my @lengths = map { $_->len } @columns;
        AI::Moxie::Util::fail("expected arrays of one length, found (@lengths)")
            if List::Util::uniq(@lengths) != 1;
        $self->{_numbers} = [map { $_->ndim == 1 ? [$_->aspdl->list] : undef } @columns];
        @{$self}{qw(_columns _length)} = (\@columns, $lengths[0]);
        return;
    }

    sub len   ($self) { return $self->{_length} }
    sub data  ($self) { return $self->{_columns}[0] }
    sub label ($self) { return $self->{_columns}[1] }

    sub at ($self, $index) {
        my ($row, $columns, $numbers) = ($self->_position($index), @{$self}{qw(_columns _numbers)});
        return AI::Moxie::Gluon::Data::Set::_apply($self->{_options}{transform},
            map { $numbers->[$_] ? $numbers->[$_][$row] : $columns->[$_]->at($row) }
                keys @{$columns});
    }

    # A whole batch at once.
    sub _rows ($self, $indices) {
        my $rows =
            AI::Moxie::NDArray->array([map { $self->_position($_) } @{$indices}], dtype => 'int64');
        return AI::Moxie::Gluon::Data::Set::_sample(map { $_->take($rows, mode => 'wrap') }
                @{$self->{_columns}});
    }
}

package AI::Moxie::Gluon::Data::ArrayDataset {

    sub BUILDARGS ($, @given) {
        return {
            columns => ref $given[0]
            ? \@given
            : [
                grep { defined }
                    @{AI::Moxie::Util::arguments('data label=', @given)}{qw(data label)}
            ]
        };
    }

    sub BUILD ($self, $options) { return $self->_hold(@{delete $options->{columns}}) }
}

package AI::Moxie::Gluon::Data::RecordFileDataset {

    sub BUILD ($self, $options) {
        my $path = $options->{filename};
        $self->{_records} = AI::Moxie->recordio->MXIndexedRecordIO(
            idx_path => $path =~ s/[.]rec\z//r . '.idx',
            uri      => $path,
            flag     => 'r'
        );
        return $self->{_keys} = $self->{_records}->keys;
    }

    sub len ($self) { return scalar @{$self->{_keys}} }

    sub at ($self, $index) {
        return $self->{_records}->read_idx($self->{_keys}[$self->_position($index)]);
    }
}

sub _define ($base, @rows) {
    return AI::Moxie::Gluon::Object::_define(__PACKAGE__, [__PACKAGE__ . "::$base"], @rows);
}

_define(Set     => SimpleDataset => 'data * transform=', RecordFileDataset => 'filename');
_define(Columns => ArrayDataset  => 'data label=');
_define(
    Sampler       => SequentialSampler => 'length',
    RandomSampler => 'length',
    BatchSampler  => 'sampler batch_size last_batch=keep',
    DataLoader    =>
'dataset batch_size= shuffle= sampler= last_batch= batch_sampler= batchify_fn= num_workers= pin_memory=',
);
AI::Moxie::Gluon::Object::_export(__PACKAGE__,
    RecordFileSet => __PACKAGE__ . '::RecordFileDataset');

sub vision ($) {
    Module::Load::load('AI::Moxie::Gluon::Data::Vision');
    return 'AI::Moxie::Gluon::Data::Vision';
}

1;

__END__

=head1 NAME

AI::Moxie::Gluon::Data - data sets, samplers and the loader

=head1 SYNOPSIS

    my $loader = gluon->data->DataLoader(gluon->data->ArrayDataset($x, $y), batch_size => 32, shuffle => 1);
    while (defined(my $batch = <$loader>)) {
        my ($data, $labels) = @{$batch};
    }

=head1 DATA SETS

A set has C<len>, and C<at($index)>, which gives a sample: one value, or a list of fields. For your
own, extend C<AI::Moxie::Gluon::Data::Set> and define those two.

=over

=item ArrayDataset(@arrays)

The rows of NDArrays, PDLs or nested lists. A row of a vector is a plain number.

=item SimpleDataset(\@samples), RecordFileDataset($path)

The second gives the bytes of each record. It needs the F<.idx> file beside the F<.rec> file.

=item vision

L<AI::Moxie::Gluon::Data::Vision>.

=item $set->transform($code, lazy => 1), $set->transform_first($code, lazy => 1)

A set of what the code makes of each sample's fields, or of the first field.

=back

=head1 SAMPLERS AND THE LOADER

These have C<len>. C<< <$loader> >> gives the next item, and C<undef> at the end of a pass;
C<@{$loader}> makes a whole pass at once; C<reset> abandons one. Shuffling follows
C<< mx->random->seed >>.

=over

=item SequentialSampler($length), RandomSampler($length)

=item BatchSampler($sampler, $batch_size, last_batch => 'keep')

A short last batch can also be left out (C<discard>), or open the next pass (C<rollover>).

=item DataLoader($set, batch_size =>, shuffle => 0, sampler =>, last_batch =>, batch_sampler =>, batchify_fn =>)

Stacks each field of the samples into an array; plain numbers and PDLs become float32.
C<batchify_fn> gets the list of samples instead. C<num_workers> is ignored: loading happens in the
caller.

=back

=cut
