package AI::Moxie::Symbol;

use v5.26;
use warnings;
use experimental 'signatures';

use parent 'AI::Moxie::Operators';

use AI::Moxie::Executor;
use AI::Moxie::NS;
use AI::Moxie::Native           qw(/^MXSymbol/ NNSymbolListInputNames);
use AI::Moxie::NDArray::Convert qw(dtype_code dtype_name);
use AI::Moxie::Random;
use AI::Moxie::Symbol::NameManager;
use AI::Moxie::Util qw(arguments as_code as_list fail instance_of is_name);
use List::Util      ();

use overload
    '""'  => sub ($self, @) { return sprintf '<%s %s>', ref $self, $self->name // 'Grouped' },
    '@{}' => sub ($self, @) {
    return [map { MXSymbolGetOutput($self, $_) } keys @{$self->list_outputs}];
    },
    '&{}' => \&as_code;

AI::Moxie::Operators::_define_namespaces(__PACKAGE__);

sub _operand ($, $value) { return $value }

sub _check_symbols ($where, @values) {
    for my $value (grep { !instance_of($_, __PACKAGE__) } @values) {
        fail("$where: expected a Symbol, found " . (ref $value || $value // 'undef'));
    }
    return;
}

sub _invoke ($, $operator, $inputs, $options, $input_names = undef) {
    _check_symbols($operator, @{$inputs});
    my ($name, $attributes) = delete @{$options}{qw(name attr)};
    my $symbol = MXSymbolCreateAtomicSymbol($operator, $options);
    MXSymbolSetAttrs($symbol, AI::Moxie::Symbol::AttrScope->current->get($attributes));
    $name = AI::Moxie::Symbol::NameManager->current->get($name, lc $operator);
    MXSymbolCompose($symbol, $name, scalar @{$inputs}, $input_names, $inputs);
    return $symbol;
}

# ---- Creation ----

sub Variable ($, @given) {
    my $options =
        arguments('name * attr= shape= lr_mult= wd_mult= dtype= stype= init= kwargs= ...', @given);
    my ($name, $attributes, $more, $stype) = delete @{$options}{qw(name attr kwargs stype)};
    $options->{__storage_type__} //=
        AI::Moxie::Util::choose('stype', $stype, {default => 0, row_sparse => 1, csr => 2})
        if $stype;
    $options->{dtype} &&= dtype_code($options->{dtype});
    $options->{"__${_}__"} //= delete $options->{$_} for qw(shape lr_mult wd_mult dtype init);
    my %annotations = (%{$options}, %{$more // {}});
    /^__\w+__$/ or fail("Variable: unknown argument $_") for keys %annotations;
    delete @annotations{grep { !defined $annotations{$_} } keys %annotations};
    my $symbol = MXSymbolCreateVariable($name);
    MXSymbolSetAttrs($symbol,
        {%{AI::Moxie::Symbol::AttrScope->current->get($attributes)}, %annotations});
    return $symbol;
}

sub var ($, @given) { return __PACKAGE__->Variable(@given) }

sub Group ($, @symbols) {
    return MXSymbolCreateGroup([map { as_list($_) } @symbols]);
}
sub load      ($, $path) { return MXSymbolCreateFromFile($path) }
sub load_json ($, $json) { return MXSymbolCreateFromJSON($json) }

sub zeros ($, @given) { return __PACKAGE__->_zeros(arguments('shape dtype= ...', @given)) }
sub ones  ($, @given) { return __PACKAGE__->_ones(arguments('shape dtype= ...', @given)) }
sub eye   ($, @given) { return __PACKAGE__->_eye(@given) }

sub full ($, @given) {
    my $options = arguments('shape val dtype= ...', @given);
    return __PACKAGE__->_full(value => delete $options->{val}, %{$options});
}

sub arange ($, @given) {
    return __PACKAGE__->_arange(arguments('start=0 stop= step= repeat= ...', @given));
}

# A copy whose variables are replaced, by position or by name.
sub call ($self, @given) {
    my @inputs;
    push @inputs, shift @given while instance_of($given[0], __PACKAGE__);
    my $named = arguments('...', @given);
    my $name  = delete $named->{name};
    fail('expected inputs by position or by name, found both') if @inputs && %{$named};
    my @names = sort keys %{$named};
    push @inputs, @{$named}{@names};
    my $copy = $self->deepcopy;
    MXSymbolCompose(
        $copy,
        $name // $self->name // q{},
        scalar @inputs,
        @names ? \@names : undef, \@inputs
    );
    return $copy;
}

# ---- Properties and parts ----

sub save      ($self, $path) { return MXSymbolSaveToFile($self, $path) }
sub tojson    ($self)        { return MXSymbolSaveToJSON($self) }
sub debug_str ($self)        { return MXSymbolPrint($self) }
sub deepcopy  ($self)        { return MXSymbolCopy($self) }
sub astype    ($self, $type) { return $self->Cast(dtype => $type) }

sub STORABLE_freeze ($self, $)        { return $self->tojson }
sub STORABLE_thaw   ($self, $, $json) { return $self->{handle} = MXSymbolCreateFromJSON($json) }

sub _if_found ($value, $is_found) { return $is_found ? $value : undef }

sub name      ($self)              { return _if_found(MXSymbolGetName($self)) }
sub attr      ($self, $key)        { return _if_found(MXSymbolGetAttr($self, $key)) }
sub list_attr ($self)              { return {@{MXSymbolListAttrs($self, 0)}} }
sub _set_attr ($self, %attributes) { return MXSymbolSetAttrs($self, \%attributes) }

sub attr_dict ($self) {
    my %flat = @{MXSymbolListAttrs($self, 1)};
    my %nodes;
    /\A(.*)\$(.*)\z/s and $nodes{$1}{$2} = $flat{$_} for keys %flat;
    return \%nodes;
}

sub list_arguments        ($self) { return MXSymbolListArguments($self) }
sub list_auxiliary_states ($self) { return MXSymbolListAuxiliaryStates($self) }
sub list_outputs          ($self) { return MXSymbolListOutputs($self) }
sub list_inputs           ($self) { return NNSymbolListInputNames($self) }
sub get_internals         ($self) { return MXSymbolGetInternals($self) }

sub get_children ($self) {
    my $children = MXSymbolGetChildren($self);
    return _if_found($children, scalar @{$children->list_outputs});
}

sub at ($self, $key) {
    return MXSymbolGetOutput($self, $key < 0 ? $key + @{$self->list_outputs} : $key)
        if $key =~ /\A-?[0-9]+\z/;
    my $names   = $self->list_outputs;
    my @matches = grep { $names->[$_] eq $key } keys @{$names};
    fail("expected one output named $key, found " . @matches . " among @{$names}") if @matches != 1;
    return MXSymbolGetOutput($self, $matches[0]);
}

sub slice ($self, @given) {
    return $self->SUPER::slice(@given) if !ref $self || @given != 1 || ref $given[0] eq 'HASH';
    return $self->at($given[0])        if !ref $given[0];
    return __PACKAGE__->Group(map { $self->at($_) } $given[0][0] .. $given[0][-1]);
}

# ---- Inference ----

# The names and the values of what is known, which is given by position or by name.
sub _known ($self, @given) {
    my %known;
    if (   ref $given[0] eq 'HASH'
        || (is_name($given[0]) && grep { $_ eq $given[0] } @{$self->list_inputs})
        || (defined $given[0] && !ref $given[0] && ref $given[1]))
    {
        %known = %{arguments('...', @given)};
    }
    else { @known{@{$self->list_arguments}} = @given }
    my @names = sort grep { defined $known{$_} } keys %known;
    return (\@names, [@known{@names}]);
}

# Names, offsets and extents, as the library takes shapes.
sub _packed_shapes ($self, @given) {
    my ($names, $shapes) = $self->_known(@given);
    my @offsets = (0);
    push @offsets, $offsets[-1] + (() = as_list($_)) for @{$shapes};
    return ($names, \@offsets, [map { as_list($_) } @{$shapes}]);
}

sub infer_shape ($self, @given) {
    my @lists = MXSymbolInferShapeEx64($self, $self->_packed_shapes(@given));
    return pop @lists ? @lists : (undef) x 3;
}

sub infer_shape_partial ($self, @given) {
    return (MXSymbolInferShapeEx64($self, $self->_packed_shapes(@given)))[0 .. 2];
}

sub infer_type ($self, @given) {
    my ($names, $dtypes) = $self->_known(@given);
    my @lists = MXSymbolInferType($self, $names, [map { dtype_code($_) } @{$dtypes}]);
    return (undef) x 3 if !pop @lists;
    return map { [map { dtype_name($_) } @{$_}] } @lists;
}

# ---- Running ----

sub bind        ($self, @given) { return AI::Moxie::Executor->_bind($self, @given) }
sub simple_bind ($self, @given) { return AI::Moxie::Executor->_simple_bind($self, @given) }
sub eval        ($self, @given) { return $self->bind(%{arguments('* ctx= args', @given)})->forward }

1;

__END__

=head1 NAME

AI::Moxie::Symbol - graphs of operators

=head1 SYNOPSIS

    my $net = mx->sym->FullyConnected(mx->sym->Variable('data'), num_hidden => 10, name => 'fc');
    my ($arguments, $outputs, $states) = $net->infer_shape(data => [32, 100]);

=head1 OPERATORS

These are called as those of L<AI::Moxie::NDArray> are, and also take C<name> and C<attr>. Inputs that
are left out become variables such as C<fc_weight>. Arithmetic on two symbols does not broadcast.
C<@$symbol> gives the outputs, and C<< $symbol->(data => $other) >> a copy with variables replaced.

=head1 CREATION

=over

=item Variable($name, shape =>, dtype =>, init =>, lr_mult =>, wd_mult =>, attr =>), var(...)

=item Group(\@symbols), load($path), load_json($json)

=item zeros($shape), ones($shape), full($shape, $value), arange(start =>, stop =>), eye($n)

=back

Until the end of a block, these give new symbols attributes and a prefix:

    local $mx::AttrScope   = mx->AttrScope(lr_mult => 0.1);
    local $mx::NameManager = mx->Prefix('encoder_');

=head1 METHODS

=over

=item name, attr($key), list_attr, attr_dict

=item list_arguments, list_auxiliary_states, list_inputs, list_outputs

=item get_internals, get_children, at($index_or_name), slice($index_or_name), slice([$first, $last])

=item save($path), tojson, debug_str, deepcopy, astype($dtype)

Symbols also work with L<Storable>.

=item infer_shape(name => $shape, ...), infer_shape_partial(...), infer_type(name => $dtype, ...)

Three array references: for the arguments, the outputs and the auxiliary states. Unless partial, all
are undef if anything stays unknown. Values may also come in the order of the arguments.

=item bind(args =>, args_grad =>, grad_req => 'write', aux_states =>, ctx =>, group2ctx =>)

An L<AI::Moxie::Executor> on the given arrays, which come in array or hash references.

=item simple_bind(shapes => {...}, type_dict => {...}, grad_req => 'write', ctx =>, group2ctx =>)

The same on new arrays of zeros.

=item eval(args => {...}, ctx =>)

The outputs of one forward pass.

=back

=cut
