package AI::Moxie::Gluon;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie;
use AI::Moxie::Gluon::Data;
use AI::Moxie::Gluon::Loss;
use AI::Moxie::Gluon::NN;
use AI::Moxie::Gluon::RNN;
use AI::Moxie::Gluon::Trainer;
use AI::Moxie::NS;
use AI::Moxie::Util qw(fail install instance_of);
use Module::Load    ();
use Mouse::Util::TypeConstraints;

enum GluonClass => [qw(AI::Moxie::NDArray AI::Moxie::Symbol)];
subtype GluonInput => as 'Ref', where { ref eq 'ARRAY' || instance_of($_, 'AI::Moxie::Operators') };

AI::Moxie::Gluon::Object::_export(__PACKAGE__, $_, "AI::Moxie::Gluon::$_")
    for qw(Block Constant HybridBlock Parameter ParameterDict SymbolBlock Trainer);

for my $part (qw(Data Loss NN RNN Utils)) {
    my $package = "AI::Moxie::Gluon::$part";
    install(__PACKAGE__, lc $part => sub ($) { Module::Load::load($package); return $package });
}

sub contrib ($)   { return __PACKAGE__ }
sub model_zoo ($) { return fail('there is no model zoo; open an export with SymbolBlock->imports') }

1;

__END__

=head1 NAME

AI::Moxie::Gluon - networks that run as they are called

=head1 SYNOPSIS

    use AI::Moxie qw(mx);
    use AI::Moxie::Gluon qw(gluon);

    my $net = gluon->nn->HybridSequential;
    $net->add(gluon->nn->Dense(64, activation => 'relu'), gluon->nn->Dense(10));
    $net->initialize(mx->init->Xavier);

    my $loss    = gluon->loss->SoftmaxCrossEntropyLoss;
    my $trainer = gluon->Trainer($net->collect_params, 'sgd', {learning_rate => 0.1});
    mx->autograd->record(sub { $loss->($net->($data), $labels) })->backward;
    $trainer->step($data->len);

=head1 METHODS

=over

=item Block, HybridBlock, SymbolBlock, Parameter, Constant, ParameterDict, Trainer

Each makes an object of its class: L<AI::Moxie::Gluon::Block>, L<AI::Moxie::Gluon::HybridBlock>,
L<AI::Moxie::Gluon::SymbolBlock>, L<AI::Moxie::Gluon::Parameter>, L<AI::Moxie::Gluon::ParameterDict>,
L<AI::Moxie::Gluon::Trainer>.

=item nn, rnn, loss, data, utils

The namespaces L<AI::Moxie::Gluon::NN>, L<AI::Moxie::Gluon::RNN>, L<AI::Moxie::Gluon::Loss>,
L<AI::Moxie::Gluon::Data> and L<AI::Moxie::Gluon::Utils>.

=item contrib

The same as C<gluon>, for scripts that call C<< gluon->contrib->nn->Concurrent >>.

=back

=cut
