package AI::Moxie::Gluon::Parameter;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie         ();
use AI::Moxie::Native qw(/^MoxieParameter/ /^MoxieLayer/);
use AI::Moxie::Util   qw(arguments as_list assignable fail install);
use List::Util        qw(uniq);
use Scalar::Util      qw(refaddr);
use overload '""' => \&_describe, '0+' => sub ($self, @) { return refaddr $self }, fallback => 1;

sub new ($class, @given) {
    my $options = arguments(
        'name grad_req= shape= dtype= lr_mult= wd_mult= init= allow_deferred_init= '
            . 'differentiable=1 stype= grad_stype=',
        @given
    );
    return $class->_adopt($options->{name}, MoxieParameterCreate({}))->_configure($options);
}

# A handle that is fetched from a layer has its name there, and gives that name in errors.
sub _adopt ($class, $name, $handle) {
    my $layer = MoxieLayerCreateFromSymbol(AI::Moxie::Symbol->Variable($name), []);
    MoxieLayerSetParameter($layer, $name, $handle);
    return bless {name => $name, handle => MoxieLayerGetParameters($layer)->[0][1]}, $class;
}

sub _configure ($self, $options) {
    AI::Moxie::Util::fail('sparse parameters are not implemented')
        if grep { ($_ // 'default') ne 'default' } @{$options}{qw(stype grad_stype)};
    $self->$_($options->{$_})
        for grep { defined $options->{$_} } qw(shape dtype grad_req lr_mult wd_mult init);
    $self->grad_req('null') if !($options->{differentiable} // 1);
    return $self;
}

sub _option ($self, $key, @value) {
    MoxieParameterSetOptions($self, {$key => @value}) if @value;
    my $text = MoxieParameterGetOption($self, $key);
    return $text eq 'None' ? undef : $text;
}

for my $key (qw(grad_req lr_mult wd_mult)) {
    install(__PACKAGE__, $key => sub ($self, @value) { return $self->_option($key, @value) });
}

sub name ($self)         { return $self->{name} }
sub stype ($)            { return 'default' }
sub cast ($self, $dtype) { return $self->dtype($dtype) }

sub dtype ($self, @dtype) {
    delete $self->{variable} if @dtype;
    return $self->_option(dtype => @dtype);
}

# The library's unknown extent is -1, and Gluon's is 0.
sub shape ($self, @shape) {
    my $text = $self->_option(shape => map { [map { $_ || -1 } as_list($_)] } @shape);
    return $text && [map { $_ < 0 ? 0 : 0 + $_ } $text =~ /-?[0-9]+/g];
}

sub _lacks_shape ($self) { return ($self->_option('shape') // '-1') =~ /-1/ }

# The library knows its own initializers by their descriptions. Others wait here for `initialize`.
sub init ($self, @source) {
    return $self->{init} if !@source;
    my $init = $self->{init} = AI::Moxie::Initializer->create(@source);
    $self->_option(init => $init->_kind && ref($init) =~ /^AI::Moxie::/ ? $init->dumps : q{});
    return $init;
}

sub _device ($contexts) {
    my @devices = uniq map { "$_" } as_list($contexts // AI::Moxie->current_context);
    fail("ctx: expected one device, found (@devices); parameters on several are not implemented")
        if @devices != 1;
    return $devices[0];
}

sub initialize ($self, @given) {
    my $options = arguments('init= ctx= default_init=uniform force_reinit=0', @given);
    $self->init($options->{init}) if defined $options->{init};
    my $initializer = AI::Moxie::Initializer->create($self->{init} // $options->{default_init});
    return MoxieParameterInitialize($self, $self->name, $initializer->handle,
        {device => _device($options->{ctx}), force_reinit => !!$options->{force_reinit}});
}

sub _on ($self, $array, $context) {
    return $array if !defined $context || $array->context eq _device($context);
    return fail(sprintf "parameter '%s': expected ctx %s, where it lives, found %s",
        $self->name, $array->context, _device($context));
}

sub data ($self, @given) {
    return $self->_on(MoxieParameterGetValue($self), arguments('ctx=', @given)->{ctx});
}

sub grad ($self, @given) {
    return $self->_on(MoxieParameterGetGradient($self), arguments('ctx=', @given)->{ctx});
}
assignable(qw(data grad));

sub list_data ($self)         { return [$self->data] }
sub list_grad ($self)         { return [$self->grad] }
sub list_ctx  ($self)         { return [$self->data->context] }
sub reset_ctx ($self, @given) { return $self->data(@given) }
sub var ($self) { return $self->{variable} //= MoxieParameterCreateVariable($self, $self->name) }

sub set_data ($self, $value) {
    return MoxieParameterSetValue($self, AI::Moxie::NDArray->array($value, dtype => $self->dtype));
}

sub zero_grad ($self) {
    $self->grad->set(0) if $self->grad_req ne 'null' && !$self->_lacks_shape;
    return;
}

sub _describe ($self, @) {
    return sprintf 'Parameter %s (shape=(%s), dtype=%s)', $self->name,
        join(', ', @{$self->shape // []}), $self->dtype // 'unknown';
}

package AI::Moxie::Gluon::Constant {
    use parent -norequire, 'AI::Moxie::Gluon::Parameter';

    sub new ($class, @given) {
        my $options = AI::Moxie::Util::arguments('name value', @given);
        my $value   = AI::Moxie::NDArray->_from($options->{value});
        my $self = $class->SUPER::new($options->{name}, grad_req => 'null', dtype => $value->dtype);
        $self->set_data($value);
        return $self;
    }

    sub value ($self)  { return $self->data }
    sub initialize (@) { return }
}

1;

__END__

=head1 NAME

AI::Moxie::Gluon::Parameter - an array that a block learns

=head1 SYNOPSIS

    my $weight = gluon->Parameter('weight', shape => [10, 5]);
    $weight->initialize(init => 'xavier');
    print $weight->data->aspdl;

=head1 METHODS

=over

=item new($name, grad_req => 'write', shape =>, dtype => 'float32', lr_mult => 1, wd_mult => 1, init =>, differentiable => 1)

An extent of 0, or a missing shape, is inferred from the block's first input.
C<< gluon->Constant($name, $value) >> makes a parameter that keeps its C<value>.

=item name, shape, dtype, grad_req, lr_mult, wd_mult, init

All but the first also set. C<grad_req> is C<write>, C<add> or C<null>.

=item initialize(init =>, ctx =>, default_init => 'uniform', force_reinit => 0)

Fills it as soon as its shape is known. C<init> replaces its own initializer, and C<default_init>
serves if it has none. A parameter lives on one device.

=item data, grad, list_data, list_grad, list_ctx

The arrays themselves, so writing to them changes the parameter.

=item set_data($value), zero_grad, cast($dtype)

=item reset_ctx($context)

Dies unless the parameter is there already.

=item var

The symbol that stands for it.

=back

=cut
