package AI::Moxie::Module::Bucketing;

use v5.26;
use warnings;
use experimental 'signatures';

# A module with a symbol for each bucket. AI::Moxie::Module documents it.

use parent 'AI::Moxie::Module';

use AI::Moxie::Native qw(MoxieModuleCreateBucketing MoxieModuleSelectBucket);
use AI::Moxie::Util   qw(arguments);

sub new ($class, @given) {
    my $options = arguments('sym_gen default_bucket_key ...', @given);
    my ($generate, $default) = delete @{$options}{qw(sym_gen default_bucket_key)};
    my ($symbol, $data_names, $label_names) = $generate->($default);
    my $self = $class->SUPER::new(
        %{$options},
        symbol      => $symbol,
        data_names  => $data_names,
        label_names => $label_names
    );
    @{$self}{qw(generate keys)} = ($generate, []);
    $self->_bucket_of($default);
    return $self;
}

# Keys may be any text or list. The library knows them by their order of arrival.
sub _bucket_of ($self, $key) {
    return 0 if !defined $key;
    return $self->{buckets}{ref $key ? "@{$key}" : $key} //= push(@{$self->{keys}}, $key) - 1;
}

sub _create ($self) {
    my ($generate, $keys) = @{$self}{qw(generate keys)};
    return MoxieModuleCreateBucketing(
        $self->SUPER::_create,
        0,
        sub ($bucket) {
            my ($symbol) = $generate->($keys->[$bucket]);
            AI::Moxie::Symbol::_check_symbols('sym_gen', $symbol);
            return $symbol;
        }
    );
}

sub switch_bucket ($self, @given) {
    my $key = arguments('bucket_key data_shapes= label_shapes=', @given)->{bucket_key};
    return MoxieModuleSelectBucket($self->_bound, $self->_bucket_of($key));
}

sub forward ($self, $batch, @given) {
    MoxieModuleSelectBucket($self->_bound, $self->_bucket_of($batch->bucket_key));
    return $self->SUPER::forward($batch, @given);
}

1;
