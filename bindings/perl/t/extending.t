use v5.26;
use warnings;
use experimental 'signatures';
use lib 't/lib';

use AI::Moxie qw(mx);
use AI::Moxie::Function::Parameters;
use Checks;
use Time::HiRes ();

# Sequences of ones, of two lengths. Their target is 3 for each element.
package Sequences {
    use Mouse;
    extends 'AI::Moxie::DataIter';

    has lengths => (is => 'ro', isa => 'Shape', default => sub { [2, 4, 2] });
    has position => (is => 'rw', default => 0);
    has hook => (
        is      => 'ro',
        default => sub {
            sub { }
        }
    );
    has '+batch_size' => (default => 1);

    method provide_data()  { return [AI::Moxie::DataDesc->new(name => 'data', shape => [1, 4])] }
    method provide_label() { return [['softmax_label', [1, 1]]] }
    method reset()         { return $self->position(0) }

    method next() {
        $self->hook->();
        my $length = $self->lengths->[$self->position] // return undef;
        $self->position($self->position + 1);
        return AI::Moxie::DataBatch->new(
            data       => [mx->nd->ones([1, $length])],
            label      => [mx->nd->array([[3 * $length]])],
            bucket_key => $length
        );
    }
}

package Largest {
    use Mouse;
    extends 'AI::Moxie::EvalMetric';
    has '+name' => (default => 'largest');

    method update (ArrayRef [AI::Moxie::NDArray] $labels, $outputs) {
        $self->sum_metric($self->sum_metric + $labels->[0]->max->asscalar);
        return $self->num_inst($self->num_inst + 1);
    }
}

package Filling {
    use Mouse;
    extends 'AI::Moxie::Initializer';
    has value => (is => 'ro', required => 1);

    method _init_weight (Str $name, AI::Moxie::NDArray $array) { return $array .= $self->value }
    __PACKAGE__->register;
}

package Counting {
    use Mouse;
    extends 'AI::Moxie::Callback';
    has count => (is => 'rw', default => 0);

    method call (AI::Moxie::BatchEndParam $progress) { return $self->count($self->count + 1) }
}

package Halving {
    use Mouse;
    extends 'AI::Moxie::Optimizer';

    has '+learning_rate' => (default => 1);

    method update ($index, $weight, $gradient, $state) {
        return $weight -= $self->_get_lr($index) * $gradient / 2;
    }
}

package Quiet {
    sub info { return }
}

func summing (PositiveInt $length) {
    my $parts = mx->sym->split(mx->sym->var('data'), num_outputs => $length, axis => 1);
    my $sum   = mx->sym->add_n(@{$parts})->FullyConnected(num_hidden => 1, name => 'fc');
    return ($sum->LinearRegressionOutput(name => 'softmax'), ['data'], ['softmax_label']);
}

func fitted (: $data = Sequences->new, : $sym_gen = \&summing, %options) {
    my $model =
        mx->mod->BucketingModule(sym_gen => $sym_gen, default_bucket_key => 4, logger => 'Quiet');
    $model->fit($data, num_epoch => 2, eval_metric => 'mse', %options);
    return $model;
}

subtest 'an iterator, a metric, an initializer and a callback' => sub {
    my ($metric, $callback) = (Largest->new, Counting->new);
    my $model = fitted(
        initializer        => Filling->new(value => 3),
        eval_metric        => $metric,
        batch_end_callback => $callback
    );
    is_deeply([$metric->get], ['largest', 8]);
    is($callback->count, 6);
    holds($model->predict(Sequences->new), [[6], [12], [6]],
        'the weight was right, and the bias 0');
    is(scalar @{Sequences->new}, 3);
    $model->forward(Sequences->new(lengths => [7])->next, is_train => 0);
    holds($model->get_outputs->[0], [[21]]);
    is(mx->init->create('filling', value => 1)->value, 1);
};

subtest 'buckets share what they learn' => sub {
    my $model = fitted(num_epoch => 300, optimizer_params => {learning_rate => 0.05});
    my $error = sub ($label, $output) { return abs($label - $output)->sum };
    cmp_ok($model->score(Sequences->new(lengths => [3, 5]), $error)->{custom}, '<', 0.01);
};

package Counted {
    use Mouse;
    use AI::Moxie::Function::Parameters;
    extends 'AI::Moxie::Accuracy';

    method update ($labels, $outputs) {
        $self->sum_metric($self->sum_metric + 3);
        return $self->num_inst($self->num_inst + 4);
    }
}

subtest 'a built-in metric that is made to do its own counting' => sub {
    my $metric = Counted->new;
    $metric->update([], []);
    is_deeply([$metric->get], ['accuracy', 0.75]);
    fails_with(sub { mx->metric->Accuracy->num_inst }, 'not implemented');
};

subtest 'an optimizer' => sub {
    my $store = mx->kv->create;
    $store->init('w', mx->nd->ones([1]));
    $store->set_optimizer(Halving->new);
    $store->push('w', mx->nd->ones([1]));
    $store->pull('w', out => my $weight = mx->nd->zeros([1]));
    holds($weight, [0.5]);
    fails_with(sub { fitted(optimizer => Halving->new) }, 'written in Perl');
};

subtest 'an error in a callback comes back as it is, and leaks nothing' => sub {
    my $error = bless {}, 'Mine';
    my $dies  = sub { die $error };
    my %cases = (
        (
            map { $_ => {$_ => $dies} }
                qw(batch_end_callback epoch_end_callback eval_metric initializer)
        ),
        iterator   => {data      => Sequences->new(hook => $dies)},
        sym_gen    => {sym_gen   => sub { $_[0] == 4 ? summing(4) : $dies->() }},
        validation => {eval_data => Sequences->new(hook => $dies)},
    );
    my $before = live_handles;
    is(error_of(sub { fitted(%{$cases{$_}}) }), $error, $_) for sort keys %cases;
    is(live_handles, $before);

    my $store = mx->kv->create;
    $store->init(1, mx->nd->ones([1]));
    $store->set_updater($dies);
    is(error_of(sub { $store->push(1, mx->nd->ones([1])) }), $error, 'updater');
};

subtest 'nothing else jumps out of a callback' => sub {
    local $SIG{__WARN__} = sub { };
    like(
        error_of(sub {
        OUTSIDE: {
                fitted(batch_end_callback => sub { last OUTSIDE });
            }
        }),
        qr/Label not found/
    );
    fails_with(
        sub {
            fitted(sym_gen => sub { $_[0] == 4 ? summing(4) : 'text' });
        },
        'expected a Symbol'
    );
    local $@ = 'kept';
    fitted(batch_end_callback => sub { my @deep = (1) x 100_000 });
    is($@, 'kept');
};

subtest 'a signal handler stops a loop that never enters Perl' => sub {
    my $model = mx->mod->Module((summing(4))[0], logger => 'Quiet');
    my $data  = mx->io->NDArrayIter(mx->nd->ones([2_000_000, 4]), mx->nd->ones([2_000_000, 1]));
    $model->bind(data_shapes => $data->provide_data);
    $model->init_params;
    $model->init_optimizer;
    local $SIG{ALRM} = sub { die "interrupted\n" };
    Time::HiRes::ualarm(50_000);
    is(error_of(sub { $model->fit($data, num_epoch => 1, eval_metric => 'mse') }), "interrupted\n");
    ok($data->next, 'the pass had not ended');
};

done_testing;
