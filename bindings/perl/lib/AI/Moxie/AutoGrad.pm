package AI::Moxie::AutoGrad;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::NS;
use AI::Moxie::Native qw(/^MXAutograd/);
use AI::Moxie::Util   qw(arguments as_list choose fail);

sub _request_code ($request) {
    return choose('grad_req', $request, {null => 0, write => 1, add => 3});
}

sub set_recording ($, $on) { return MXAutogradSetIsRecording($on) }
sub set_training  ($, $on) { return MXAutogradSetIsTraining($on) }
sub is_recording ($)   { return MXAutogradIsRecording() }
sub is_training ($)    { return MXAutogradIsTraining() }
sub get_symbol ($, $x) { return MXAutogradGetSymbol($x) }
AI::Moxie::Util::install(
    __PACKAGE__,
    set_is_recording => \&set_recording,
    set_is_training  => \&set_training
);

# A destructor restores the modes however the block ends.
sub AI::Moxie::AutoGrad::Restorer::DESTROY ($before) {
    MXAutogradSetIsRecording($before->[0]);
    return MXAutogradSetIsTraining($before->[1]);
}

sub _within ($code, $is_recording, $is_training) {
    fail('expected a code reference, found ' . ($code // 'undef')) if !ref $code;
    my $restorer =
        bless [MXAutogradSetIsRecording($is_recording), MXAutogradSetIsTraining($is_training)],
        'AI::Moxie::AutoGrad::Restorer';
    return $code->();
}

sub record ($, $code, @given) {
    return _within($code, 1, arguments('train_mode=1', @given)->{train_mode});
}

sub pause ($, $code, @given) {
    return _within($code, 0, arguments('train_mode=0', @given)->{train_mode});
}
sub train_mode   ($, $code) { return _within($code, MXAutogradIsRecording(), 1) }
sub predict_mode ($, $code) { return _within($code, MXAutogradIsRecording(), 0) }

sub _one_each ($what, $values, $count) {
    my @values = as_list($values);
    fail("expected $count $what, found " . @values) if @values != $count;
    return \@values;
}

sub mark_variables ($, $variables, $gradients, @given) {
    my @variables = as_list($variables);
    my $requests  = arguments('grad_reqs=write', @given)->{grad_reqs};
    my @codes = map { _request_code($_) } ref $requests ? @{$requests} : ($requests) x @variables;
    return MXAutogradMarkVariables(
        \@variables,
        _one_each('grad_reqs', \@codes,    scalar @variables),
        _one_each('gradients', $gradients, scalar @variables)
    );
}

sub _walk ($heads, $variables, $options) {
    my @heads     = as_list($heads);
    my $gradients = $options->{head_grads}
        && _one_each('head gradients', $options->{head_grads}, scalar @heads);
    return MXAutogradWalk(\@heads, $gradients, $variables,
        @{$options}{qw(retain_graph create_graph train_mode)});
}

sub backward ($, $heads, @given) {
    _walk($heads, [], arguments('head_grads= retain_graph=0 train_mode=1', @given));
    return;
}

sub compute_gradient ($class, $heads) { return $class->backward($heads) }

sub grad ($, $heads, $variables, @given) {
    my $options = arguments('head_grads= retain_graph= create_graph=0 train_mode=1', @given);
    $options->{retain_graph} //= $options->{create_graph};
    my $gradients = _walk($heads, [as_list($variables)], $options);
    return ref $variables eq 'ARRAY' ? $gradients : $gradients->[0];
}

sub grad_and_loss ($class, $code, $positions = undef) {
    return sub (@arguments) {
        my @variables = defined $positions ? @arguments[as_list($positions)] : @arguments;
        $_->attach_grad for @variables;
        my $loss = $class->record(sub { $code->(@arguments) });
        $class->backward($loss);
        return ([map { $_->grad } @variables], $loss);
    };
}

1;

__END__

=head1 NAME

AI::Moxie::AutoGrad - gradients of code that works on arrays

=head1 SYNOPSIS

    use AI::Moxie::AutoGrad qw(autograd);

    $x->attach_grad;
    my $y = autograd->record(sub { $x * $x });
    $y->backward;
    print $x->grad->aspdl;

=head1 METHODS

=over

=item record($code, train_mode => 1), pause($code, train_mode => 0)

=item train_mode($code), predict_mode($code)

Each runs the code in that mode, and returns what it returns. The modes are restored even if it dies.

=item is_recording, is_training, set_recording($on), set_training($on)

The setters, also named C<set_is_recording> and C<set_is_training>, return the mode before.

=item mark_variables(\@arrays, \@gradients, grad_reqs => 'write')

=item backward($heads, head_grads =>, retain_graph => 0, train_mode => 1), compute_gradient($heads)

Fills the gradients that are attached. Heads are an array or a reference to several.

=item grad($heads, $variables, head_grads =>, retain_graph =>, create_graph => 0, train_mode => 1)

Returns the gradients instead. With C<create_graph>, they can be differentiated in turn.

=item grad_and_loss($code, $positions)

Code that returns the gradients of those arguments, by default all, and the result.

=item get_symbol($array)

The recorded operators that led to the array.

=back

=cut
