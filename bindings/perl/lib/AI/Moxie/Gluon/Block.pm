package AI::Moxie::Gluon::Block;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Gluon::Object;
use AI::Moxie::Gluon::ParameterDict;
use AI::Moxie::Native qw(/^MoxieLayer/);
use AI::Moxie::Util   qw(arguments as_code fail instance_of);
use List::Util        ();
use Scalar::Util      ();
use Mouse;
use experimental 'signatures';
use overload
    '&{}'    => \&as_code,
    '@{}'    => sub ($self, @) { return [$self->_blocks] },
    '""'     => sub ($self, @) { return $self->_describe },
    '0+'     => sub ($self, @) { return Scalar::Util::refaddr($self) },
    bool     => sub (@) { return 1 },
    fallback => 1;

extends 'AI::Moxie::Gluon::Object';

our $SCOPE;           # the block whose name_scope is running
our $REVISION = 0;    # counts the changes that make compiled blocks stale
our $IS_TRACING;      # whether a block is being compiled

sub _kind  ($self) { return ref($self) =~ s/.*:://r }
sub _alias ($self) { return lc $self->_kind }

sub BUILD ($self, $options) {
    my $outer = $SCOPE && $SCOPE->params;
    my $names = $SCOPE
        ? $SCOPE->{_names} //= AI::Moxie::Symbol::NameManager->new
        : AI::Moxie::Symbol::NameManager->current;
    my $own = $options->{prefix} // $names->get(undef, $self->_alias) . '_';
    $self->{_has_scope} = length $own;
    $self->{_prefix}    = ($SCOPE ? $SCOPE->prefix : q{}) . $own;
    $self->{_params}    = AI::Moxie::Gluon::ParameterDict->new(
          $options->{params} ? (prefix => $options->{params}->prefix, shared => $options->{params})
        : $outer             ? (prefix => $outer->prefix . $own, shared => $outer->{shared})
        :                      (prefix => $own)
    );
    $self->_assigned($_, $self->{$_}) for map { $_->name } $self->meta->get_all_attributes;
    return;
}

sub prefix ($self) { return $self->{_prefix} }
sub params ($self) { return $self->{_params} }
sub name   ($self) { return $self->prefix =~ s/_\z//r }

sub name_scope ($self, $code) {
    return $code->() if !$self->{_has_scope};
    local $SCOPE                  = $self;
    local $AI::Moxie::NameManager = AI::Moxie::Symbol::Prefix->new(prefix => $self->prefix);
    return $code->();
}

# ---- Children and parameters, as pairs of a name and a value ----

sub _members ($self, $class) {
    return grep { $_->[1]->isa($class) } @{$self->{_members} // []};
}

sub _blocks ($self) {
    return map { $_->[1] } $self->_members(__PACKAGE__);
}
sub _registered ($self) { return $self->_members('AI::Moxie::Gluon::Parameter') }

sub _assigned ($self, $name, $value) {
    my $class = List::Util::first { instance_of($value, $_) } __PACKAGE__,
        'AI::Moxie::Gluon::Parameter';
    my $known = List::Util::first { $_->[0] eq $name } @{$self->{_members}};
    fail(     "changing $name from a "
            . ref($known->[1]) . ' to '
            . ($value // 'undef')
            . ' is not allowed')
        if $known && !($class && $known->[1]->isa($class));
    return      if !$class;
    $REVISION++ if $self->{_is_traced};
    return $known ? ($known->[1] = $value) : push @{$self->{_members}}, [$name, $value];
}

sub AUTOLOAD ($self, @value) {
    my $name = our $AUTOLOAD =~ s/.*:://r;
    fail(sprintf q{Can't locate object method "%s" via package "%s"}, $name, ref $self || $self)
        if !ref $self || @value > 1 || (!@value && !defined wantarray);
    return $self->{$name} // $self->{_options}{$name} if !@value;
    $self->_assigned($name, @value);
    return $self->{$name} = $value[0];
}

sub register_child ($self, $block, $name = undef) {
    fail('expected a block, found ' . ($block // 'undef')) if !instance_of($block, __PACKAGE__);
    $block->apply(sub ($below) {
        $below != $self or fail('a block cannot lie within itself');
    });
    $self->_assigned($name // scalar $self->_blocks, $block);
    return;
}

sub apply ($self, $code) {
    $_->apply($code) for $self->_blocks;
    $code->($self);
    return $self;
}

sub collect_params ($self, @given) {
    my $select = arguments('select=', @given)->{select};
    my $all    = AI::Moxie::Gluon::ParameterDict->new(prefix => $self->params->prefix);
    $all->update($_, $select) for $self->params, map { $_->collect_params } $self->_blocks;
    return $all;
}

sub initialize ($self, @given) { return $self->collect_params->initialize(@given) }

# The library's view of the block, with its structural names.
sub _layer ($self) {
    my $layer = MoxieLayerCreateHolder();
    MoxieLayerSetParameter($layer, @{$_}) for $self->_registered;
    MoxieLayerAddChild($layer, $_->[0], $_->[1]->_layer) for $self->_members(__PACKAGE__);
    return $layer;
}

sub cast ($self, $dtype) {
    $_->cast($dtype) for $self->_blocks, $self->params->values;
    $REVISION++;
    return;
}

# ---- Files ----

sub save_parameters ($self, $path) { return MoxieLayerSaveParameters($self->_layer, $path) }

sub save_params ($self, $path) {
    return $self->collect_params->save($path, strip_prefix => $self->prefix);
}
sub load_params ($self, @given) { return $self->load_parameters(@given) }

# Only the names in a file tell who wrote it: save_parameters, export or save_params.
sub load_parameters ($self, $path, @given) {
    my $options = arguments('ctx= allow_missing= ignore_extra=', @given);
    my $arrays  = AI::Moxie::NDArray->load($path);
    my @names   = ref $arrays eq 'HASH' ? keys %{$arrays} : ();
    my $all     = $self->collect_params;
    return $all->_load_into($self->_layer, $path, $options)
        if !@names || (grep { /[.]/ } @names) || grep { $arrays->{$_->[0]} } $self->_registered;
    return $all->load($path, %{$options},
        restore_prefix => $names[0] =~ /^(?:arg|aux):/ ? q{} : $self->prefix);
}

# ---- Running ----

sub forward ($self, @) { return fail(ref($self) . ' does not define forward') }

sub hybridize ($self, @given) {
    $_->hybridize(@given) for $self->_blocks;
    return;
}

sub call ($self, @inputs) {
    $self->{_is_traced} ||= $IS_TRACING;
    $_->[0]->($self, \@inputs) for grep { @{$_} } @{$self->{_before}};
    my @outputs = $self->forward(@inputs);
    $_->[0]->($self, \@inputs, \@outputs) for grep { @{$_} } @{$self->{_after}};
    return AI::Moxie::Util::outputs(@outputs);
}

sub AI::Moxie::Gluon::HookHandle::detach ($handle) { return @{$handle} = () }

sub _hook ($self, $when, $code) {
    push @{$self->{$when}}, bless [$code], 'AI::Moxie::Gluon::HookHandle';
    return $self->{$when}[-1];
}

sub register_forward_pre_hook ($self, $code) { return $self->_hook(_before => $code) }
sub register_forward_hook     ($self, $code) { return $self->_hook(_after  => $code) }

sub summary ($self, @inputs) {
    my @names = map { "data$_" } keys @inputs;
    my $symbol =
        AI::Moxie::Symbol->Group($self->call(map { AI::Moxie::Symbol->Variable($_) } @names));
    return
        print AI::Moxie::Native::MoxieSymbolToTable($symbol, \@names, [map { $_->shape } @inputs]);
}

sub _describe ($self) {
    my %options = %{$self->{_options}};
    my @options = map { "$_=" . join 'x', AI::Moxie::Util::as_list($options{$_}) }
        grep { !/^(?:prefix|params)$/ && !Scalar::Util::blessed($options{$_}) } sort keys %options;
    my @children = map { "\n($_->[0]): $_->[1]" =~ s/\n/\n  /gr } $self->_members(__PACKAGE__);
    return
          $self->_kind . '('
        . join(', ', @options)
        . join(q{},  @children)
        . (@children ? "\n)" : ')');
}

no Mouse;

1;

__END__

=head1 NAME

AI::Moxie::Gluon::Block - a part of a network: parameters, children and a forward pass

=head1 SYNOPSIS

    package Net {
        use AI::Moxie::Gluon::Mouse;
        use AI::Moxie::Function::Parameters;
        extends 'AI::Moxie::Gluon::Block';

        method BUILD(@) {
            $self->name_scope(sub { $self->dense(gluon->nn->Dense(10)) });
        }
        method forward($x) { return $self->dense->($x)->relu }
    }

=head1 DESCRIPTION

Any unknown method with one argument sets an attribute, and without one gets it. A block that is
stored so becomes a child, and a parameter is then saved with the block.

Calling a block as code runs C<forward>. Several outputs come as a list, or in scalar context as an
array reference. As an array reference a block gives its children, and as a string its structure.

=head1 METHODS

=over

=item new(prefix =>, params =>)

C<params> is a dictionary whose parameters the block shares.

=item prefix, name, params, name_scope($code)

Blocks that are made within the code get names that start with this one's prefix.

=item register_child($block, $name), apply($code)

The code gets every child, and then the block.

=item collect_params($pattern)

A L<AI::Moxie::Gluon::ParameterDict> with the children's parameters too.

=item initialize($init, ctx =>, force_reinit => 0), cast($dtype)

=item hybridize($active = 1)

Compiles each L<AI::Moxie::Gluon::HybridBlock> within it.

=item save_parameters($path), save_params($path)

The first names the arrays by structure, as C<features.0.weight>; the second by the parameters' names.

=item load_parameters($path, ctx =>, allow_missing => 0, ignore_extra => 0), load_params(...)

Read either kind, or an export. Nothing changes unless every array fits.

=item register_forward_pre_hook($code), register_forward_hook($code)

The code gets the block, its inputs and, afterwards, its outputs. The result has a method C<detach>.

=item summary(@inputs)

Prints the operators, with their shapes and numbers of parameters.

=back

=cut
