package AI::Moxie::Module::Parameters;

use v5.26;
use warnings;
use experimental 'signatures';

# The methods of AI::Moxie::Module that concern its parameters and their files.

use AI::Moxie::Initializer;
use AI::Moxie::Native qw(/^MoxieModule/ /^MoxieOnnx/);
use AI::Moxie::Util   qw(arguments fail is_name);

my ($ALLOW_MISSING, $ALLOW_EXTRA) = (1, 2);

sub _joined ($arguments, $states) {
    return {
        (map { ("arg:$_" => $arguments->{$_}) } keys %{$arguments // {}}),
        map { ("aux:$_" => $states->{$_}) } keys %{$states // {}}
    };
}

sub _split ($arrays) {
    my %parts = (arg => {}, aux => {});
    fail('expected named parameters, found a list of arrays')
        if ref $arrays ne 'HASH' && @{$arrays};
    for my $key (ref $arrays eq 'HASH' ? keys %{$arrays} : ()) {
        my ($part, $name) = $key =~ /\A(arg|aux):(.*)/s
            or fail("expected a name with arg: or aux:, found $key");
        $parts{$part}{$name} = $arrays->{$key};
    }
    return @parts{qw(arg aux)};
}

sub _assign ($self, $arguments, $states, $allows_missing, $allows_extra) {
    my $arrays = _joined($arguments, $states);
    return MoxieModuleSetParameters(
        $self->_bound,
        [keys %{$arrays}],
        [map { AI::Moxie::NDArray->_from($_) } values %{$arrays}],
        ($allows_extra ? $ALLOW_EXTRA : 0) | ($allows_missing ? $ALLOW_MISSING : 0)
    );
}

sub _fill_missing ($self, $initializer) {
    MoxieModuleInitParameters($self, AI::Moxie::Initializer->create($initializer)->handle);
    $self->{params_initialized} = 1;
    return;
}

sub init_params ($self, @given) {
    my $options =
        arguments('initializer= * arg_params= aux_params= allow_missing= force_init= allow_extra=1',
        @given);
    return        if $self->_bound->{params_initialized} && !$options->{force_init};
    $self->_renew if $self->{params_initialized};    # The library fills only what has no value.
    my ($arguments, $states) = @{$options}{qw(arg_params aux_params)};
    $self->_assign(
        $arguments,
        $states,
        $options->{allow_missing}
            || !$arguments
            || (!$states && @{$self->symbol->list_auxiliary_states}),
        $options->{allow_extra}
    );
    return $self->_fill_missing($options->{initializer} // AI::Moxie::Uniform->new(0.01));
}

sub set_params ($self, @given) {
    my @hashes = map { is_name($given[0]) ? undef : shift @given } 1, 2;
    my $options =
        arguments('allow_missing= force_init=1 allow_extra=1 * arg_params= aux_params=', @given);
    return if $self->{params_initialized} && !$options->{force_init};
    $self->_assign(
        $hashes[0] // $options->{arg_params},
        $hashes[1] // $options->{aux_params},
        @{$options}{qw(allow_missing allow_extra)}
    );
    my $uniform = AI::Moxie::Uniform->new(0.01);
    return $self->_fill_missing(
        sub ($name, $zeros) { $uniform->($name, $zeros) if $name =~ /(?:weight|gamma|_var)$/ });
}

sub get_params ($self) {
    return @{$self->{loaded}} if $self->{loaded};
    return _split({map { @{$_} } @{MoxieModuleGetParameters($self->_bound)}});
}

sub save_params ($self, $path) {
    return AI::Moxie::NDArray->save($path, _joined($self->get_params));
}
sub load_params ($self, $path) { return $self->set_params(_split(AI::Moxie::NDArray->load($path))) }

sub _params_path ($prefix, $epoch) {
    fail("expected a whole number as the epoch, found $epoch") if $epoch !~ /\A[0-9]+\z/;
    return sprintf '%s-%04d.params', $prefix, $epoch;
}

sub save_checkpoint ($self, $prefix, $epoch, $with_states = 0) {
    return MoxieModuleSaveTraining($self->_bound, $prefix, $epoch) if $with_states;
    return $self->model_save_checkpoint($prefix, $epoch, $self->symbol, $self->get_params);
}

sub model_save_checkpoint ($, $prefix, $epoch, $symbol, $arguments, $states) {
    AI::Moxie::NDArray->save(_params_path($prefix, $epoch), _joined($arguments, $states));
    return $symbol && $symbol->save("$prefix-symbol.json");
}

sub load_checkpoint ($, $prefix, $epoch) {
    return (AI::Moxie::Symbol->load("$prefix-symbol.json"),
        _split(AI::Moxie::NDArray->load(_params_path($prefix, $epoch))));
}

sub load_onnx ($, $path) {
    my ($symbol, $pairs) = MoxieOnnxImport($path);
    return ($symbol, _split({map { @{$_} } @{$pairs}}));
}

sub save_onnx ($, $path, $symbol, $arguments, $states, %shapes) {
    my $arrays = _joined($arguments, $states);
    my @values = map { AI::Moxie::NDArray->_from($_) } values %{$arrays};
    return MoxieOnnxExport(
        $path, $symbol, [keys %{$arrays}],
        \@values,
        [keys %shapes],
        [values %shapes]
    );
}

sub load ($class, $prefix, $epoch, @given) {
    my $options =
        arguments('load_optimizer_states= * data_names= label_names= context= ...', @given);
    my $resumes = delete $options->{load_optimizer_states};
    my ($symbol, @parameters) = $class->load_checkpoint($prefix, $epoch);
    my $self = $class->new(symbol => $symbol, %{$options});
    @{$self}{qw(loaded params_initialized resume_from)} =
        (\@parameters, 1, $resumes && [$prefix, $epoch]);
    return $self;
}

sub save_optimizer_states (@) {
    return fail('not implemented: use save_checkpoint($prefix, $epoch, 1)');
}
sub load_optimizer_states (@) { return fail('not implemented: use load($prefix, $epoch, 1)') }

1;
