package AI::Moxie::DataIter;

use v5.26;
use warnings;
use experimental 'signatures';

# The base of iterators, and what they give. AI::Moxie::IO documents them.

use AI::Moxie::NDArray;
use AI::Moxie::Native qw(MoxieCustomIteratorCreate);
use AI::Moxie::Util   qw(as_list fail);
use Mouse;
use experimental 'signatures';
use overload '<>' => sub ($self, @) { return scalar $self->next }, '@{}' => \&list, fallback => 1;

has batch_size                       => (is => 'rw', default => 0);
has [qw(provide_data provide_label)] => (is => 'rw');

sub reset ($)         { return }
sub getlabel ($)      { return undef }
sub getindex ($)      { return undef }
sub getpad ($)        { return 0 }
sub iter_next ($self) { return fail(ref($self) . ' must define next, or iter_next and getdata') }

sub next ($self) {
    return undef if !$self->iter_next;
    return AI::Moxie::DataBatch->new(map { $_ => scalar $self->${\"get$_"} }
            qw(data label pad index));
}

sub list ($self, @) {
    my @batches;
    while (my $batch = $self->next) { push @batches, $batch }
    $self->reset;
    return \@batches;
}

sub _arrays ($given) {
    return [map { AI::Moxie::NDArray->_from($_) } as_list($given)];
}

# The library's iterator over any object that has the methods, with a module's buckets and states.
sub _adapted ($self, $module, $resets) {
    my @counts =
        map { scalar @{AI::Moxie::DataDesc->_list($self->$_)} } qw(provide_data provide_label);
    my @states = $module->_states;
    my $next   = sub () {
        my $batch = $self->next or return;
        my @lists = map { _arrays(scalar $batch->$_) } qw(data label);
        my @found = map { scalar @{$_} } @lists;
        fail(sprintf 'expected batches of %d data and %d labels, as provided, found %d and %d',
            @counts, @found)
            if "@found" ne "@counts";
        push @{$lists[0]}, @states;
        return (@lists, 0 + ($batch->pad // 0), $module->_bucket_of($batch->bucket_key));
    };
    return MoxieCustomIteratorCreate($counts[0] + @states,
        $counts[1], {start => sub ($) { $self->reset if $resets; return }, next => $next});
}

package AI::Moxie::DataBatch {
    use Mouse;

    has [qw(data label pad index bucket_key provide_data provide_label)] => (is => 'rw');
}

package AI::Moxie::DataDesc {
    use Mouse;
    use experimental 'signatures';
    use overload
        '@{}' => sub ($self, @) { return [$self->name, $self->shape] },
        '""'  => sub ($self, @) {
        return sprintf 'DataDesc[%s,%s,%s,%s]', $self->name, join('x', @{$self->shape}),
            $self->dtype, $self->layout;
        },
        fallback => 1;

    has [qw(name shape dtype layout)] => (is => 'ro');

    sub BUILDARGS ($, @given) {
        return AI::Moxie::Util::arguments('name shape dtype=float32 layout=NCHW', @given);
    }
    sub get_batch_axis ($, $layout = undef) { return index $layout // 'N', 'N' }

    # From descriptions, [name, shape] pairs, or a hash of shapes.
    sub _list ($class, $given = undef) {
        $given = [map { [$_, $given->{$_}] } sort keys %{$given}] if ref $given eq 'HASH';
        return [map { ref eq 'ARRAY' ? $class->new(name => $_->[0], shape => $_->[1]) : $_ }
                @{$given // []}];
    }
}

1;
