package AI::Moxie::Optimizer;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::LRScheduler;
use AI::Moxie::NS;
use AI::Moxie::Native qw(/^MoxieOptimizer/ /^MoxieUpdater/);
use AI::Moxie::Util   qw(fail overrides);
use Digest::MD5       ();
use Mouse;
use experimental 'signatures';

extends 'AI::Moxie::Kind';

has learning_rate                                      => (is => 'bare', default => 0.01);
has [qw(lr_scheduler sym multi_precision lazy_update)] => (is => 'ro');
has [qw(param_idx2name lr_mult wd_mult)]               => (is => 'rw', default => sub { {} });

my $COMMON = 'wd=0 rescale_grad=1 clip_gradient= ...';

sub _family ($)    { return 'optimizer' }
sub _signature ($) { return "* $COMMON" }

__PACKAGE__->_define_options(qw(wd rescale_grad clip_gradient));

my %DEFAULTS = (
    SGD      => '0.01 momentum=0',
    NAG      => '0.01 momentum=0',
    Signum   => '0.01 momentum=0.9',
    DCASGD   => '0.01 momentum=0',
    LBSGD    => '0.01 momentum=0',
    SGLD     => '0.01',
    AdaGrad  => '0.01',
    AdaDelta => '1',
    FTML     => '0.01',
    Ftrl     => '0.1',
    Adamax   => '0.002',
    map { $_ => '0.001' } qw(Adam AdamW Nadam LAMB RMSProp),
);
__PACKAGE__->_define(__PACKAGE__,
    map { $_ => [lc, "* learning_rate=$DEFAULTS{$_} $COMMON"] } keys %DEFAULTS);

AI::Moxie::SGD->register('ccsgd');

sub BUILD ($self, $) {
    fail('multi_precision is not implemented') if $self->multi_precision;
    # AI::MXNet ignores a momentum where there is none, and AdaDelta's rate.
    delete $self->options->{momentum}                  if !$self->can('momentum');
    $self->{learning_rate} = 1                         if $self->isa('AI::Moxie::AdaDelta');
    $self->lr_scheduler->base_lr($self->learning_rate) if $self->lr_scheduler;
    return;
}

sub create_optimizer ($class, @given) { return $class->create(@given) }
sub get_updater      ($, $optimizer)  { return AI::Moxie::Updater->new(optimizer => $optimizer) }

sub _is_builtin ($self) { return $self->_kind && !overrides($self, __PACKAGE__, 'update') }

sub handle ($self) {
    fail(ref($self) . ': optimizers written in Perl work with get_updater and KVStore only')
        if !$self->_is_builtin;
    return $self->{native} //= MoxieOptimizerCreate(
        $self->_kind,
        {
            %{$self->options},
            %{$self}{'learning_rate'},
            $self->lr_scheduler ? $self->lr_scheduler->_optimizer_options : ()
        }
    );
}

sub learning_rate ($self, @rate) {
    $self->set_learning_rate(@rate) if @rate;
    return $self->{native}
        ? MoxieOptimizerGetLearningRate($self->{native})
        : $self->{learning_rate};
}

sub set_learning_rate ($self, $rate) {
    MoxieOptimizerSetLearningRate($self->{native}, $rate) if $self->{native};
    return $self->{learning_rate} = $rate;
}

sub lr          ($self, @rate)        { return $self->learning_rate(@rate) }
sub set_lr_mult ($self, $multipliers) { return $self->lr_mult({%{$multipliers}}) }
sub set_wd_mult ($self, $multipliers) { return $self->wd_mult({%{$multipliers}}) }

# What multiplies the rate and the decay of an index.
sub _multipliers ($self, $index) {
    my $name = $self->param_idx2name->{$index};
    my $annotations =
        ($self->{annotations} //= $self->sym ? $self->sym->attr_dict : {})->{$name // $index};
    my %defaults = (lr => 1, wd => !defined $name || $name =~ /_(?:weight|gamma)$/ ? 1 : 0);
    return map {
        my $given = $self->{"${_}_mult"};
        $given->{$index} // $given->{$name // $index} // $annotations->{"__${_}_mult__"}
            // $defaults{$_};
    } qw(lr wd);
}

# For subclasses.
sub _get_lr             ($self, $index) { return $self->lr * ($self->_multipliers($index))[0] }
sub _get_wd             ($self, $index) { return $self->wd * ($self->_multipliers($index))[1] }
sub _index_update_count ($self)         { return $self->{counts} //= {} }
sub _update_count       ($self, $index) { return ++$self->_index_update_count->{$index} }

# The library keeps the state, in an updater.
sub create_state ($self, $, $) { return $self->_is_builtin ? $self->get_updater($self) : undef }

sub update ($self, $index, $weight, $gradient, $state = undef) {
    return ($state // $self->get_updater($self))->_apply($index, $gradient, $weight);
}

package AI::Moxie::Updater {
    use overload '&{}' => \&AI::Moxie::Util::as_code, fallback => 1;

    sub new ($class, @given) {
        return bless AI::Moxie::Util::arguments('optimizer', @given), $class;
    }
    sub optimizer ($self) { return $self->{optimizer} }

    sub _native ($self) {
        return $self->{native} //= AI::Moxie::Native::MoxieUpdaterCreate($self->optimizer->handle);
    }

    # The library's indices are numbers, and a store's keys may be names. A hash of the name is
    # the same in the process that loads the states.
    sub _apply ($self, $key, $gradient, $weight) {
        my $index = $key =~ /\A[0-9]+\z/ ? $key : unpack('Q>', Digest::MD5::md5($key)) >> 2;
        AI::Moxie::Native::MoxieUpdaterSetMultipliers($self->_native, $index,
            $self->optimizer->_multipliers($key));
        AI::Moxie::Native::MoxieUpdaterUpdate($self->_native, $index, $weight, $gradient, 1);
        return $weight->_written;
    }

    sub call ($self, $key, $gradient, $weight) {
        my $optimizer = $self->optimizer;
        return $self->_apply($key, $gradient, $weight) if $optimizer->_is_builtin;
        $self->{states}{$key} = $optimizer->create_state($key, $weight)
            if !exists $self->{states}{$key};
        return $optimizer->update($key, $weight, $gradient, $self->{states}{$key});
    }

    sub save_states ($self, $path) {
        return AI::Moxie::Native::MoxieUpdaterSaveState($self->_native, $path);
    }

    sub load_states ($self, $path) {
        return AI::Moxie::Native::MoxieUpdaterLoadState($self->_native, $path);
    }
}

1;

__END__

=head1 NAME

AI::Moxie::Optimizer - rules that change weights by their gradients

=head1 SYNOPSIS

    my $updater = mx->opt->get_updater(mx->opt->SGD(learning_rate => 0.1, momentum => 0.9));
    $updater->($index, $gradient, $weight);

=head1 DESCRIPTION

Each of these is a method of C<< mx->opt >>, and a class such as C<AI::Moxie::Adam>. The number is its
default C<learning_rate>. F<docs/training.md> has all their options.

    0.01    SGD  NAG  Signum  DCASGD  LBSGD  SGLD  AdaGrad  FTML
    0.001   Adam  AdamW  Nadam  LAMB  RMSProp
    0.002   Adamax
    0.1     Ftrl
            AdaDelta, which ignores it

All take C<< wd => 0 >>, C<< rescale_grad => 1 >>, C<clip_gradient>, C<lr_scheduler>, C<param_idx2name> and
C<sym>. A module that is given an optimizer's name, and not an object, divides by the batch size.

=head1 METHODS

=over

=item create($name, %options), create_optimizer(...)

=item learning_rate, lr, set_learning_rate($rate), wd, rescale_grad, clip_gradient

Only the rate can change once the optimizer is in use.

=item set_lr_mult(\%factors), set_wd_mult(\%factors)

By index or by name. A module reads them when it gets the optimizer.

=item get_updater($optimizer)

An C<AI::Moxie::Updater>: code that keeps a state for each index, and also has the methods
C<save_states($path)> and C<load_states($path)>.

=item create_state($index, $weight), update($index, $weight, $gradient, $state)

The state is opaque. A subclass that defines these two works with updaters and stores. It may call
C<_get_lr($index)>, C<_get_wd($index)>, C<_update_count($index)> and C<_index_update_count>.

=back

=cut
