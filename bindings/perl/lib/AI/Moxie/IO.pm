package AI::Moxie::IO;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::DataIter;
use AI::Moxie::NS;
use AI::Moxie::Native qw(MXDataIterCreateIter);
use AI::Moxie::Registry;
use AI::Moxie::Util qw(arguments install);

for my $name (qw(DataBatch DataDesc NDArrayIter ResizeIter)) {
    install(__PACKAGE__, $name => sub ($, @given) { return "AI::Moxie::$name"->new(@given) });
}

for my $name (@{AI::Moxie::Registry::iterators()}) {
    install(
        __PACKAGE__,
        $name => sub ($, @given) {
            my $options = arguments('* data_name=data label_name=softmax_label ...', @given);
            my %names   = map { $_ => delete $options->{"${_}_name"} } qw(data label);
            return AI::Moxie::MXDataIter->new(handle => MXDataIterCreateIter($name, $options))
                ->_describe(%names);
        }
    );
}

package AI::Moxie::MXDataIter {
    use Mouse;
    use experimental 'signatures';

    extends 'AI::Moxie::DataIter';
    has handle => (is => 'ro');

    # Only a batch tells the shapes. It is kept, to be the first that is read.
    sub _describe ($self, %names) {
        my $first = $self->{ahead} = $self->_read
            // AI::Moxie::Util::fail('the iterator has no batch');
        for my $part (qw(data label)) {
            $self->{"provide_$part"} = [
                map {
                    AI::Moxie::DataDesc->new(
                        name  => $names{$part},
                        shape => $_->shape,
                        dtype => $_->dtype
                    )
                } @{$first->$part}
            ];
        }
        $self->batch_size($first->data->[0]->len);
        return $self;
    }

    sub _read ($self) {
        my ($data, $labels, $pad) = AI::Moxie::Native::MoxieDataIterNextBatch($self);
        return @{$data}
            ? AI::Moxie::DataBatch->new(data => $data, label => $labels, pad => $pad)
            : undef;
    }

    sub reset ($self) {
        delete $self->{ahead};
        return AI::Moxie::Native::MXDataIterBeforeFirst($self);
    }

    sub next      ($self) { return $self->{batch} = delete $self->{ahead} // $self->_read }
    sub iter_next ($self) { return !!$self->next }
    sub getdata   ($self) { return $self->{batch}->data->[0] }
    sub getlabel  ($self) { return $self->{batch}->label->[0] }
    sub getpad    ($self) { return $self->{batch}->pad }

    # The library reads its own iterator directly, unless a subclass has a say.
    sub _native ($self) {
        return undef
            if AI::Moxie::Util::overrides($self, __PACKAGE__, qw(next reset));
        delete $self->{ahead};
        return $self->handle;
    }
}

package AI::Moxie::NDArrayIter {
    use List::Util qw(pairs);
    use Mouse;
    use experimental 'signatures';

    extends 'AI::Moxie::MXDataIter';
    has [qw(data label shuffle last_batch_handle data_name label_name)] => (is => 'ro');

    sub BUILDARGS ($class, @given) {
        my $more = $class eq __PACKAGE__ ? q{} : '...';
        return AI::Moxie::Util::arguments(
"data label= batch_size=1 shuffle=0 last_batch_handle=pad data_name=data label_name=softmax_label $more",
            @given
        );
    }

    # Gives [name, source] pairs.
    sub _named ($given, $name) {
        return map { [$_, $given->{$_}] } sort keys %{$given} if ref $given eq 'HASH';
        return pairs $given->as_list if AI::Moxie::Util::instance_of($given, 'Hash::Ordered');
        return map { [$name, $_] } $given // () if ref $given ne 'ARRAY';
        return @{$given} if !grep { ref ne 'ARRAY' || !blessed $_->[1] || ref $_->[0] } @{$given};
        return [$name, $given] if grep { !blessed $_ } @{$given};
        return map { [@{$given} == 1 ? $name : "_${_}_$name", $given->[$_]] } keys @{$given};
    }

    sub BUILD ($self, $) {
        my @arrays;
        for my $part (qw(data label)) {
            my @pairs = map { [$_->[0], AI::Moxie::NDArray->_from($_->[1])] }
                _named($self->{$part}, $self->{"${part}_name"});
            $self->{$part} = \@pairs;
            $self->{"provide_$part"} = [map { $self->_description(@{$_}) } @pairs];
            push @arrays, [map { $_->[1] } @pairs];
        }
        $self->{handle} = AI::Moxie::Native::MoxieArrayIteratorCreate(@arrays,
            {%{$self}{qw(batch_size shuffle last_batch_handle)}});
        return;
    }

    sub _description ($self, $name, $array) {
        my (undef, @row) = @{$array->shape};
        return AI::Moxie::DataDesc->new(
            name  => $name,
            shape => [$self->batch_size, @row],
            dtype => $array->dtype
        );
    }

    sub getdata  ($self) { return $self->{batch}->data }
    sub getlabel ($self) { return $self->{batch}->label }
    sub num_data ($self) { return $self->data->[0][1]->len }
}

package AI::Moxie::ResizeIter {
    use Mouse;
    use experimental 'signatures';

    extends 'AI::Moxie::DataIter';
    has data_iter =>
        (is => 'ro', handles => [qw(provide_data provide_label batch_size default_bucket_key)]);
    has [qw(size reset_internal)] => (is => 'ro');

    sub BUILDARGS ($, @given) {
        return AI::Moxie::Util::arguments('data_iter size reset_internal=1', @given);
    }

    sub reset ($self) {
        $self->{done} = 0;
        return $self->reset_internal && $self->data_iter->reset;
    }

    sub next ($self) {
        return undef if $self->{done}++ >= $self->size;
        return $self->data_iter->next // do { $self->data_iter->reset; $self->data_iter->next };
    }
}

1;

__END__

=head1 NAME

AI::Moxie::IO - iterators over batches

=head1 SYNOPSIS

    my $train = mx->io->NDArrayIter(data => $images, label => $classes, batch_size => 64, shuffle => 1);
    while (my $batch = <$train>) { print $batch->data->[0] }
    $train->reset;

=head1 CONSTRUCTORS

=over

=item NDArrayIter(data =>, label =>, batch_size => 1, shuffle => 0, last_batch_handle => 'pad')

Data and labels are arrays or PDLs: one, a list, a hash, or a list of C<[$name, $array]>. Single ones are
named by C<< data_name => 'data' >> and C<< label_name => 'softmax_label' >>. A hash's names are
sorted. The last batch may also be C<discard>ed, or C<roll_over>.

=item MNISTIter, CSVIter, ImageRecordIter, ImageFolderIter and others

See L<AI::Moxie::Reference>. They take C<data_name> and C<label_name> too.

=item ResizeIter($iterator, $size, $reset_internal = 1)

Gives that many batches in each pass.

=item DataBatch(data => [...], label => [...], pad =>, index =>, bucket_key =>, provide_data =>, provide_label =>)

=item DataDesc(name =>, shape =>, dtype => 'float32', layout => 'NCHW')

Both have an accessor for each argument.

=back

=head1 METHODS OF AN ITERATOR

C<next> or C<< <$iterator> >> gives a batch, or undef at the end, and C<@$iterator> all that are
left, after which it resets. C<reset> starts a new pass.
C<provide_data> and C<provide_label> list C<DataDesc>s.

=head1 YOUR OWN

Extend C<AI::Moxie::DataIter> with L<Mouse>. Define C<provide_data>, C<provide_label>, C<reset> and
C<next>; or, in place of C<next>, define C<iter_next>, C<getdata>, C<getlabel> and C<getpad>.

=cut
