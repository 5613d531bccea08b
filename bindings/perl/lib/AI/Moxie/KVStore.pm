package AI::Moxie::KVStore;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::NS;
use AI::Moxie::Native qw(/^MXKVStore/ MoxieKVStoreSetOptimizer MoxieDataIterShard);
use AI::Moxie::Optimizer;
use AI::Moxie::Util qw(arguments as_list fail);

sub create ($, $type = 'local') { return bless {handle => MXKVStoreCreate($type)}, __PACKAGE__ }

sub type        ($self) { return MXKVStoreGetType($self) }
sub rank        ($self) { return MXKVStoreGetRank($self) }
sub num_workers ($self) { return MXKVStoreGetGroupSize($self) }
sub barrier     ($self) { return MXKVStoreBarrier($self) }

# Takes a store, its type or undef.
sub _of ($class, $store) { return ref $store ? $store : $class->create($store // 'local') }

sub _is_asynchronous ($self) { return scalar($self->type =~ /async/) }

sub set_gradient_compression ($self, $options) {
    return MXKVStoreSetGradientCompression($self, $options);
}

sub shard ($self, $iterator) {
    MoxieDataIterShard($iterator, $self->rank, $self->num_workers);
    return $iterator;
}

# The library takes a key for each array.
sub _pairs ($keys, $values) {
    ($keys, $values) = ([$keys], [$values]) if !ref $keys;
    fail('expected a value for each of ' . @{$keys} . ' keys')
        if ref $values ne 'ARRAY' || @{$values} != @{$keys};
    my @arrays = map { [as_list($_)] } @{$values};
    return ([map { ($keys->[$_]) x @{$arrays[$_]} } keys @arrays], [map { @{$_} } @arrays]);
}

sub init ($self, $keys, $values)    { return MXKVStoreInitEx($self, _pairs($keys, $values)) }
sub push ($self, $keys, $values, @) { return MXKVStorePushEx($self, _pairs($keys, $values)) }

sub pull ($self, $keys, @given) {
    return MXKVStorePullEx($self,
        _pairs($keys, arguments('out priority= ignore_sparse=', @given)->{out}));
}

sub row_sparse_pull ($self, $keys, @given) {
    my $options = arguments('out priority= row_ids=', @given);
    my ($names, $arrays) = _pairs($keys, $options->{out});
    my @rows = map { as_list($_) } as_list($options->{row_ids});
    @rows = (@rows) x @{$arrays} if @rows == 1;
    fail('expected row_ids for each of ' . @{$arrays} . ' arrays') if @rows != @{$arrays};
    return MXKVStorePullRowSparseEx($self, $names, $arrays, \@rows);
}

sub _set_updater ($self, $updater) {
    $self->{updater} = $updater;
    return MXKVStoreSetUpdaterEx($self, $self->{code} = \&{$updater});
}

sub set_updater ($self, $updater) { return $self->_set_updater($updater) }

sub set_optimizer ($self, $optimizer) {
    return MoxieKVStoreSetOptimizer($self, $optimizer->handle) if $self->_is_asynchronous;
    return $self->_set_updater(AI::Moxie::Optimizer->get_updater($optimizer));
}

sub _updater              ($self) { return $self->{updater} // fail('call set_optimizer first') }
sub save_optimizer_states ($self, $path) { return $self->_updater->save_states($path) }
sub load_optimizer_states ($self, $path) { return $self->_updater->load_states($path) }

1;

__END__

=head1 NAME

AI::Moxie::KVStore - arrays by key, with sums over devices and workers

=head1 SYNOPSIS

    my $store = mx->kv->create('local');
    $store->init(3, $weight);
    $store->push(3, [$gradient, $another]);
    $store->pull(3, out => $weight);

=head1 METHODS

=over

=item create($type = 'local'), type, rank, num_workers, barrier

Under C<mpiexec>, the types C<dist_sync>, C<dist_device_sync> and C<dist_async> join the workers.

=item shard($iterator)

Leaves one of the library's iterators only this worker's part of each batch of all workers.

=item set_gradient_compression({type => '2bit', threshold => 0.5})

The other types are C<bf16> and C<none>.

=item init($keys, $values), push($keys, $values), pull($keys, out => $arrays)

Each takes one key or a list, and for each key one array or a list. A push sums a key's arrays.

=item row_sparse_pull($keys, out => $arrays, row_ids => $rows)

Pulls only those rows, into row_sparse arrays. One array of rows serves all.

=item set_updater($code), set_optimizer($optimizer)

The code gets a key, the sum and the stored array, which it changes. Without either, the sum is stored.
C<dist_async> takes only one of the library's optimizers.

=item save_optimizer_states($path), load_optimizer_states($path)

=back

=cut
