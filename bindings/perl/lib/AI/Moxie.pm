package AI::Moxie;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::NS;
use AI::Moxie::AutoGrad;
use AI::Moxie::Context;
use AI::Moxie::Contrib;
use AI::Moxie::Image;
use AI::Moxie::Initializer;
use AI::Moxie::Module;
use AI::Moxie::Module::Bucketing;
use AI::Moxie::Monitor;
use AI::Moxie::NDArray;
use AI::Moxie::Optimizer;
use AI::Moxie::Profiler;
use AI::Moxie::RecordIO;
use AI::Moxie::RunTime;
use AI::Moxie::Symbol;
use AI::Moxie::Types;
use AI::Moxie::Visualization;
use AI::Moxie::Util qw(install);
use Module::Load    ();

our $VERSION = '@VERSION@';

my %NAMESPACES = qw(
    autograd AutoGrad          callback Callback          context Context       contrib Contrib
    gluon Gluon                image Image                img Image             io IO
    init Initializer           initializer Initializer    kv KVStore            kvstore KVStore
    lr_scheduler LRScheduler   metric Metric              mod Module            module Module
    model Module               mon Monitor                monitor Monitor       name Symbol::NameManager
    nd NDArray                 ndarray NDArray            opt Optimizer         optimizer Optimizer
    random Random              rnd Random                 recordio RecordIO     rnn RNN
    runtime RunTime            sym Symbol                 symbol Symbol         log Logging
    visualization Visualization   viz Visualization       profiler Profiler
);

for my $name (keys %NAMESPACES) {
    my $package = "AI::Moxie::$NAMESPACES{$name}";
    my $loaded;
    install(
        __PACKAGE__,
        $name => sub (@) {
            return $loaded //= do { Module::Load::load($package); $package }
        }
    );
}

sub cpu        ($, @id) { return AI::Moxie::Context->cpu(@id) }
sub cpu_pinned ($, @id) { return AI::Moxie::Context->cpu_pinned(@id) }
sub gpu        ($, @id) { return AI::Moxie::Context->gpu(@id) }
sub current_context ($)       { return AI::Moxie::Context->current_context }
sub AttrScope ($, @arguments) { return AI::Moxie::Symbol::AttrScope->new(@arguments) }
sub NameManager ($)           { return AI::Moxie::Symbol::NameManager->new }
sub Prefix ($, @arguments)    { return AI::Moxie::Symbol::Prefix->new(@arguments) }
sub linalg ($)                { return 'AI::Moxie::LinAlg' }

# As subroutines of this package, these would hide the classes of the same full names.
package AI::Moxie::Constructors {
    sub Context ($, @arguments) { return AI::Moxie::Context->new(@arguments) }
    sub Monitor ($, @arguments) { return AI::Moxie::Monitor->new(@arguments) }
}
use parent -norequire, 'AI::Moxie::Constructors';

1;

__END__

=head1 NAME

AI::Moxie - deep learning, with the API of AI::MXNet

=head1 SYNOPSIS

    use AI::Moxie qw(mx);

    my $x = mx->nd->array([[1, 2], [3, 4]]);
    $x->attach_grad;
    my $y = mx->autograd->record(sub { ($x * $x)->sum });
    $y->backward;
    print $x->grad->aspdl;

=head1 DESCRIPTION

Importing a name, by custom C<mx>, gives the way to the rest:

    mx->nd, ndarray         AI::Moxie::NDArray        arrays and their operators
    mx->sym, symbol         AI::Moxie::Symbol         graphs
    mx->autograd            AI::Moxie::AutoGrad       gradients of array code
    mx->gluon               AI::Moxie::Gluon          layers
    mx->mod, module, model  AI::Moxie::Module         training a symbol
    mx->rnn                 AI::Moxie::RNN            recurrent cells
    mx->io                  AI::Moxie::IO             batches
    mx->img, image          AI::Moxie::Image          pictures
    mx->recordio            AI::Moxie::RecordIO       files of records
    mx->init, initializer   AI::Moxie::Initializer
    mx->opt, optimizer      AI::Moxie::Optimizer
    mx->lr_scheduler        AI::Moxie::LRScheduler
    mx->metric              AI::Moxie::Metric
    mx->callback            AI::Moxie::Callback
    mx->kv, kvstore         AI::Moxie::KVStore
    mx->rnd, random         AI::Moxie::Random
    mx->viz, visualization  AI::Moxie::Visualization
    mx->context             AI::Moxie::Context        also mx->cpu, gpu, current_context
    mx->contrib, linalg     AI::Moxie::Contrib        each has ->nd and ->sym
    mx->profiler            AI::Moxie::Profiler
    mx->runtime             AI::Moxie::RunTime
    mx->AttrScope, Prefix   AI::Moxie::Symbol
    mx->Monitor             AI::Moxie::Monitor

L<AI::Moxie::Reference> lists the operators.

Options follow the positional arguments, as C<< key => value >> pairs or in one hash reference. An
unknown option is an error. Errors C<die> with the line of your call, and what a callback of yours
dies with comes out of the call that ran it. Memory is freed when the last reference goes.

=head1 LICENSE

Apache License 2.0.

=cut
